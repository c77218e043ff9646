package inject

import (
	"slices"
	"time"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/base/host"
	"github.com/gopapi/gopapi/internal/base/rowname"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/tool/explain/survey"
	"github.com/gopapi/gopapi/report"
)

// A job of `gopapi explain` has no events. Each GPU gets a survey, which hears of every launch and chooses what to
// do about it. This file has the locks and the life of a survey, and surveyedgpu.go its hardware.

// SurveyJob is the part of a job that asks for surveys.
type SurveyJob struct {
	// Counters has the names of hardware counters, with no prefix.
	Counters []string
	// Budget is the time that the surveys may add to one process.
	Budget time.Duration
	// CountsFirst is as in survey.Config.
	CountsFirst bool `json:",omitempty"`
}

// Surveyed is what one process has learnt of one GPU.
type Surveyed struct {
	survey.Findings
	Samples *report.PCSamples
}

// gpuSurvey is the survey of one GPU. The GPU's gate guards it.
type gpuSurvey struct {
	*survey.Survey
	hardware *surveyedGPU
	// calls is how many threads are in a call that gives the GPU work, and do not hold the gate.
	calls int
}

// surveyedCall is what a thread's call holds from Before to After. Its zero value is nothing.
type surveyedCall struct {
	gpu *gpu
	// step is nil unless the call is a launch that runs.
	step *survey.Step
	// holdsGate says that the launch is counted or probed.
	holdsGate bool
}

// prepareSurveys must come before the program loads modules.
func (s *Session) prepareSurveys() {
	s.budget = survey.NewBudget(s.job.Survey.Budget, time.Now)
	_ = engine.KeepGPUCode(s.job.Vendor) // If this fails, so does the later use of samples, which gives the reason.
}

// surveyOf returns the survey of a GPU that is open. The caller holds the gate.
func (s *Session) surveyOf(g *gpu, context uintptr) *gpuSurvey {
	if g.survey == nil {
		hardware := &surveyedGPU{session: s, gpu: g}
		config := survey.Config{
			Budget: s.budget, Forbids: s.whyNotCounted, MemoryIsShared: s.sharesMemory,
			CountsFirst: s.job.Survey.CountsFirst,
		}
		g.survey = &gpuSurvey{Survey: survey.New(hardware, config), hardware: hardware}
	}
	g.survey.hardware.openFor(context)
	return g.survey
}

func (s *Session) whyNotCounted(symbol string) string {
	name := rowname.Demangle(symbol)
	switch {
	case collectiveName.MatchString(name):
		return "it is a collective, and waiting for one can hang the program"
	case !s.kernels.shows(name):
		return "--exclude-kernel keeps it from being counted"
	default:
		return ""
	}
}

// sharesMemory errs on the side of yes.
func (s *Session) sharesMemory() (shares bool) {
	s.locked(func() { shares = len(s.gpus) > 1 || s.sawCollective })
	return shares || host.HasPeers()
}

// beforeSurveyed prepares for a launch or a use of memory. The kernel is nil for the latter. The caller holds
// the gate, and leaves it to this function and to afterSurveyed.
func (s *Session) beforeSurveyed(t *thread, g *gpu, use component.Use, k *kernel, capturing bool) {
	if k != nil && k.collective {
		s.locked(func() { s.sawCollective = true })
	}
	if g.activity == nil || capturing && g.survey == nil {
		return // Nothing can be opened during a capture. After releases the gate.
	}
	on := g.survey
	if !capturing {
		on = s.surveyOf(g, use.Context)
	}
	call := surveyedCall{gpu: g}
	if k != nil && !capturing {
		g.lastLaunch = k
		g.waiting(func() { call.step = new(on.Before(on.hardware.launchOf(use, k))) })
		call.holdsGate = call.step.Exclusive()
	}
	if call.holdsGate {
		g.wait.Store(&wait{since: time.Now(), kernel: k}) // a replay runs within the program's call
	} else {
		on.calls++
		g.release()
	}
	t.launch.gpu = nil
	t.surveyed = call
}

// afterSurveyed ends the call that beforeSurveyed has prepared for.
func (s *Session) afterSurveyed(call surveyedCall, use component.Use) {
	g := call.gpu
	if !call.holdsGate {
		g.acquire()
		g.survey.calls--
	}
	defer g.release()
	if call.step != nil {
		g.survey.hardware.launch.Failed = use.Failed
		g.waiting(func() { g.survey.After(*call.step, use.Failed) })
	}
}

// surveyBeforeCapture has the GPU watched, since nothing can be changed during a capture. The caller holds the gate.
func (s *Session) surveyBeforeCapture(g *gpu, context uintptr) {
	if s.job.Survey != nil {
		g.waiting(s.surveyOf(g, context).Watch)
	}
}

// closeSurvey waits for the GPU, and gives it back. The survey goes on at a later launch. The caller holds the gate.
func (s *Session) closeSurvey(g *gpu) {
	if g.survey == nil {
		return
	}
	s.peekAtSurvey(g) // in case the wait never ends
	g.waiting(func() { g.survey.hardware.close(g.survey.Stop) })
	s.peekAtSurvey(g)
}

// peekAtSurvey renews what the next message says of a GPU. The caller holds the gate.
func (s *Session) peekAtSurvey(g *gpu) {
	if g.survey == nil {
		return
	}
	latest := &Surveyed{Findings: g.survey.Findings(), Samples: g.survey.hardware.samples()}
	if latest.Incomplete == "" {
		latest.Incomplete = g.survey.hardware.defect
	}
	s.locked(func() { g.surveyed = latest })
}

// surveys returns the latest findings. The caller holds s.mu.
func (s *Session) surveys() (all []*Surveyed) {
	for _, g := range s.gpus {
		all = append(all, g.surveyed)
	}
	return slices.DeleteFunc(all, func(surveyed *Surveyed) bool { return surveyed == nil })
}
