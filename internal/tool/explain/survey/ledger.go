package survey

import (
	"maps"
	"time"

	"github.com/gopapi/gopapi/internal/base/rowname"
	"github.com/gopapi/gopapi/report"
)

const (
	// Past maxSizes, a kernel's further sizes share one entry, and past rowname.MaxKernels all further kernels do.
	maxSizes = 64
	// With more than manySizes, a kernel may never be launched twice at one size.
	manySizes = 8
	// maxGraphs is how many graphs are remembered.
	maxGraphs = 1024

	// A kernel matters if it has matteringShare of the GPU's time so far. The report's limit is higher, so that
	// a kernel which it explains has most likely been counted. One size matters if it has sizeShare of its kernel.
	matteringShare = 0.015
	sizeShare      = 0.2
)

// ledger is what is known of the program's kernels. A weight is a GPU time that includes the launches whose records
// have not come yet, since the host may be far ahead of the GPU.
type ledger struct {
	forbids  func(symbol string) string
	kernels  map[Key]*kernel
	inOrder  []*kernel
	families map[string]*family
	graphs   map[uintptr]*graph
	weight   time.Duration
	// settled is the part of weight that is not waiting for records.
	settled time.Duration
	// lastNewAt is the weight at which the last new kernel came.
	lastNewAt time.Duration
}

// family is one kernel at all its sizes.
type family struct {
	safety
	sizes  int
	weight time.Duration
	// forbidden says why it must not be counted, or is empty.
	forbidden string
	counted   bool
	// countedFirst says that its very first launch was counted.
	countedFirst bool
	// sampled is the time of its launches under PC sampling.
	sampled time.Duration
}

// kernel is one kernel at one size.
type kernel struct {
	Kernel
	family *family
	// launched counts the launches that the callbacks have told of.
	launched int64
	weight   time.Duration
	longest  time.Duration
	// groups has a bit for each group of counters that has been tried.
	groups uint64
	// countedAt is launched at the time of its last counting.
	countedAt int64
	// recountsLeft is how many more launches may be tried for a recount. It is 0 if none is wanted.
	recountsLeft int
	// inGraph says that a graph has run it.
	inGraph bool
	// knownAtLastLaunch is how many kernels were known then.
	knownAtLastLaunch int
}

type graph struct {
	safety
	// members has a kernel for each node. It is nil until a probe has shown them.
	members []*kernel
}

// safety is what probes have shown of a family or a graph.
type safety struct {
	launches int64
	// proven says that it has run by itself, for long enough to have had work to do.
	proven   bool
	timeouts int
}

func newLedger(forbids func(symbol string) string) ledger {
	return ledger{
		forbids: forbids, kernels: map[Key]*kernel{}, families: map[string]*family{}, graphs: map[uintptr]*graph{},
	}
}

func (l *ledger) kernelOf(key Key) *kernel {
	if k := l.kernels[key]; k != nil {
		return k
	}
	if len(l.kernels) >= rowname.MaxKernels && key.Symbol != rowname.OtherKernels {
		return l.kernelOf(Key{Symbol: rowname.OtherKernels})
	}
	f := l.families[key.Symbol]
	if f == nil {
		f = &family{forbidden: l.forbids(key.Symbol)}
		l.families[key.Symbol] = f
		l.lastNewAt = l.weight
	}
	if key.Symbol == rowname.OtherKernels {
		f.forbidden = "the program has too many kernels"
	}
	if f.sizes >= maxSizes && key.Size != (Size{}) {
		return l.kernelOf(Key{Symbol: key.Symbol})
	}
	k := &kernel{Kernel: Kernel{Key: key}, family: f}
	f.sizes++
	l.kernels[key] = k
	l.inOrder = append(l.inOrder, k)
	return k
}

func (l *ledger) graphOf(handle uintptr) *graph {
	if l.graphs[handle] == nil {
		if len(l.graphs) >= maxGraphs {
			clear(l.graphs)
		}
		l.graphs[handle] = &graph{}
	}
	return l.graphs[handle]
}

// addLaunch notes a launch that a callback tells of.
func (l *ledger) addLaunch(k *kernel) {
	k.launched++
	l.reweigh(k)
}

func (l *ledger) addRecord(r Record) *kernel {
	k := l.kernelOf(r.Key)
	k.inGraph = k.inGraph || r.InGraph
	l.updating(k, func() {
		if r.Time == 0 {
			k.Untimed++
		} else {
			k.Timed++
			k.Time += r.Time
		}
	})
	if r.Time >= k.longest {
		k.longest = r.Time
		k.Config = r.Config
	}
	return k
}

// addUnseen notes a launch that will have no record.
func (l *ledger) addUnseen(k *kernel) { l.updating(k, func() { k.Untimed++ }) }

// addCounters keeps the counters that a kernel has, and adds or replaces those of a launch.
func (l *ledger) addCounters(k *kernel, counted Counted) {
	if k.Counters == nil {
		k.Counters = map[string]report.Value{}
	}
	for name, v := range counted.Values {
		if v.Valid() || !k.Counters[name].Valid() {
			k.Counters[name] = v
		}
	}
	k.NoCounters = ""
	k.family.counted = true
	l.updating(k, func() { k.CountedTime = counted.Time })
}

// updating keeps the weights right while change alters the calls or times of a kernel.
func (l *ledger) updating(k *kernel, change func()) {
	l.settled -= k.Total()
	change()
	l.settled += k.Total()
	l.reweigh(k)
}

func (l *ledger) reweigh(k *kernel) {
	pending := max(k.launched-k.Calls(), 0)
	growth := k.Total() + time.Duration(pending)*k.Mean() - k.weight
	k.weight += growth
	k.family.weight += growth
	l.weight += growth
}

func (l *ledger) familyMatters(f *family) bool {
	return float64(f.weight) >= matteringShare*float64(l.weight)
}

// matters is also true for any size of a kernel that has so many that none may come again.
func (l *ledger) matters(k *kernel) bool {
	f := k.family
	return l.familyMatters(f) && (float64(k.weight) >= sizeShare*float64(f.weight) || f.sizes > manySizes && !f.counted)
}

// copyOf returns what the findings have of a kernel. It shares nothing that will change.
func (k *kernel) copyOf() Kernel {
	kernel := k.Kernel
	kernel.Counters = maps.Clone(k.Counters)
	return kernel
}
