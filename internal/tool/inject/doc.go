// Package inject counts from inside a program that knows nothing of gopapi, for `gopapi stat`.
//
// The vendor's runtime or NVTX loads libpapi, which opens a [Session]. The session reads its [Job] from the
// environment. The vendor's callbacks tell it of each use of a GPU (uses.go), and NVTX or ROCTx of each range
// (ranges.go). It opens recorders for a GPU at that GPU's first use (gpu.go, recording.go). It sends its counts
// to stat now and then (send.go), and for the last time when the program exits (finish.go).
// A job of `stat --sampled` takes a shorter way through these (sampled.go).
// A timeline is recorded beside the counts, and sent in chunks (timeline.go, timelineranges.go).
// A job of `stat --replay-kernels` has each launch replayed (kernelreplay.go).
// A job may count only some launches (window.go, windowed.go), and skip those before them in C (skipper.go).
// A job of `gopapi explain` counts no events, and gives each GPU to a survey (survey.go).
//
// The code runs on the program's own threads, so a wrong wait hangs the program. [Session] gives the rules for locks.
//
// It may import package survey, internal/engine and the layers below that. It does not import papi.
package inject
