// Package inject counts from inside a program that knows nothing of it, for `gopapi stat`.
// The vendor's runtime or NVTX loads libpapi, which opens a Session.
package inject

import (
	"encoding/json"
	"os"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/spread"
	"github.com/gopapi/gopapi/report"
)

// JobVariable holds a Job as JSON. libpapi's C has this name too, and the next two.
const JobVariable = "GOPAPI_STAT_JOB"

// FolderVariable names where each process leaves a report.
const FolderVariable = "GOPAPI_STAT_FOLDER"

// GoMarker is the empty file that a process in Go leaves in its place.
const GoMarker = "go"

// What the regions can be.
const (
	ByKernel = "kernel"
	ByRange  = "range"
)

// Job is what the processes of a command are to count.
type Job struct {
	// Vendor is empty if there are no GPU events.
	Vendor string
	By     string
	// Kernels is a regular expression for the names of those that are counted.
	Kernels string
	Events  []Event
}

// Event is one that a component counts itself. With :device=current it is counted on each GPU that is used.
type Event struct {
	report.Event
	Source    eventtable.Source
	Intrusive bool
	// Share is nil for one that is counted whole.
	Share *spread.Share
	name  eventtable.Name // readJob fills it in
}

func readJob() (job Job, ok bool) {
	err := json.Unmarshal([]byte(os.Getenv(JobVariable)), &job)
	for i, event := range job.Events {
		job.Events[i].name, _ = eventtable.Parse(event.Name) // resolving says what is wrong
	}
	return job, err == nil && os.Getenv(FolderVariable) != ""
}

func (e Event) onCPU() bool     { return e.name.Component == eventtable.CPU }
func (e Event) isCounter() bool { return e.Source == eventtable.SourceCounter && !e.onCPU() }
