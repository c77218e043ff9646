package inject

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/base/launchdata"
	"github.com/gopapi/gopapi/internal/base/rowname"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/report"
)

// The names of the rows that are no one kernel.
const (
	graphName = "(graphs)"
	// duringCapture has the kernels that ran on other streams while a graph was being captured.
	duringCapture = "(during graph capture)"
)

// The kernels of NCCL, RCCL, MSCCL and NVSHMEM end only when their partners on other GPUs have been launched.
var collectiveName = regexp.MustCompile(`^(void )?(nccl|rccl|msccl|nvshmem)`)

// kernel is what is known of one kernel of the program. It does not change.
type kernel struct {
	name string
	// matches says that the filters let it pass.
	matches    bool
	collective bool
}

// kernels is the job's filters, which do not change, and the kernels that have been launched.
type kernels struct {
	// excluded is nil if no kernel is excluded.
	included, excluded *regexp.Regexp
	countsCollectives  bool

	// Session.mu guards the rest.
	bySymbol map[string]*kernel
	sizes    rowname.Sizes
	// capturedCollective says that a collective has been captured, so that any graph may have one.
	capturedCollective bool
	// leftOut counts the launches that are not counted by kernel.
	leftOut int64
}

func newKernels(job Job) (k kernels, err error) {
	k = kernels{countsCollectives: job.Collectives, bySymbol: map[string]*kernel{}}
	k.included, err = regexp.Compile(job.Kernels)
	if err == nil && job.ExcludedKernels != "" {
		k.excluded, err = regexp.Compile(job.ExcludedKernels)
	}
	if err != nil {
		return kernels{}, damagedJob(err) // stat has checked both
	}
	return k, nil
}

// shows reports whether the filters let a demangled name pass. Any thread may call it.
func (all *kernels) shows(name string) bool {
	return all.included.MatchString(name) && (all.excluded == nil || !all.excluded.MatchString(name))
}

// lookUp returns the kernel of a mangled name. The caller holds Session.mu.
func (all *kernels) lookUp(symbol string) *kernel {
	if k := all.bySymbol[symbol]; k != nil {
		return k
	}
	name := rowname.Demangle(symbol)
	k := &kernel{
		name:       rowname.Of(name),
		matches:    all.shows(name),
		collective: collectiveName.MatchString(name),
	}
	if len(all.bySymbol) < rowname.MaxKernels {
		all.bySymbol[symbol] = k
	} else {
		k.name = rowname.OtherKernels
	}
	return k
}

// isCounted leaves out a collective where counting it would wait for its end.
func (all *kernels) isCounted(k *kernel, on *gpu) bool {
	return k.matches && (!k.collective || on.counterEvents == nil || all.countsCollectives)
}

// kernelOf returns the kernel of a launch. The caller holds s.mu.
func (s *Session) kernelOf(use component.Use) *kernel {
	all := &s.kernels
	switch {
	case use.Kind == component.LaunchGraph && s.job.ReplayKernels:
		return all.graphToReplay(engine.GraphOf(s.job.Vendor, use))
	case use.Kind == component.LaunchGraph:
		return &kernel{name: graphName, matches: all.lookUp(graphName).matches, collective: all.capturedCollective}
	default:
		return all.lookUp(use.Symbol)
	}
}

// bySize returns a kernel under the name of its row for one size, if the job asks for such rows. The caller holds s.mu.
func (s *Session) bySize(k *kernel, size launchdata.Size) *kernel {
	if !s.job.BySize {
		return k
	}
	sized := *k
	sized.name = s.kernels.sizes.Row(k.name, size)
	return &sized
}

// noteLaunch returns the kernel of a launch. The caller holds s.mu.
func (s *Session) noteLaunch(use component.Use, on *gpu, capturing bool) *kernel {
	all := &s.kernels
	k := s.kernelOf(use)
	if capturing {
		all.capturedCollective = all.capturedCollective || k.collective
	}
	if !s.job.isByLaunch() || capturing {
		return k
	}
	if all.isCounted(k, on) {
		return s.bySize(k, use.Size)
	}
	all.leftOut++
	if k.matches && s.job.ReplayKernels {
		s.note("the kernels of collectives, and graphs that have them, are left out, since one cannot be replayed alone")
	} else if k.matches {
		s.note("the kernels of collectives, and graphs that may have them, are left out, " +
			"since waiting for one can hang the program; --collectives counts them")
	}
	return k
}

// checkKernels invalidates the kernels of a run whose activity records do not match their launches.
// The caller holds the GPU's gate.
func (s *Session) checkKernels(rec *recording, run *report.Run) {
	if !s.job.isByLaunch() || rec.ofCounters {
		return
	}
	column := slices.IndexFunc(rec.positions, func(position int) bool {
		return s.job.Events[position].name.Base == "kernels"
	})
	if column < 0 {
		return
	}
	for i := range run.Regions {
		region := &run.Regions[i]
		name := region.Path[0]
		value := region.Inclusive.Values[column]
		recorded, exact := value.Int64()
		launched := region.Calls - rec.failedLaunches[name]
		switch {
		case !exact || value.Estimated() || name == graphName:
		case name == duringCapture:
			region.Calls = recorded // the other launches went into the graph
		case recorded != launched:
			reason := fmt.Sprintf("the vendor's library has %d records for %d launches", recorded, launched)
			region.Inclusive.Values = slices.Repeat([]report.Value{{Value: component.Invalid(reason)}}, len(rec.positions))
			region.Exclusive.Values = slices.Clone(region.Inclusive.Values)
		}
	}
	run.Regions = slices.DeleteFunc(run.Regions, func(r report.Region) bool {
		return r.Path[0] == duringCapture && r.Calls == 0
	})
}
