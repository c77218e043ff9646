package activity

import (
	"errors"
	"slices"
	"time"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/internal/base/launchdata"
	"github.com/gopapi/gopapi/native/tracing"
)

// KernelTrace lists the kernels of one launch. The records of a kernel that is replayed may come once for each pass,
// and their times are not those of one run. It serves one caller at a time.
type KernelTrace struct {
	tracer *Tracer
	sub    *subscription

	// router.mu guards the rest.
	symbols tracing.Symbols
	kernels []TracedKernel
	seen    map[kernelRun]bool
}

// kernelRun is the same in the records of all passes of one kernel.
type kernelRun struct {
	correlation uint32
	node        uint64
	symbol      string
}

// TracedKernel is one kernel of a launch. It may be made with no record, from what else is known.
type TracedKernel struct {
	// Symbol is the mangled name.
	Symbol string
	Size   backend.KernelSize
	record *tracing.Record
	gpu    *launchdata.GPU
}

// Config returns how the kernel was launched, and false if it has no record.
func (k TracedKernel) Config() (launchdata.Config, bool) {
	if k.record == nil {
		return launchdata.Config{}, false
	}
	return k.record.Config, true
}

// InGraph reports whether the kernel has a record, and that of a node.
func (k TracedKernel) InGraph() bool { return k.record != nil && k.record.InGraph }

// RecordedTime is 0 if the kernel has no record, or one with no times.
func (k TracedKernel) RecordedTime() time.Duration {
	if k.record == nil || k.record.Start == 0 || k.record.End < k.record.Start {
		return 0
	}
	return time.Duration(k.record.End - k.record.Start)
}

// TraceKernels switches on the records of a device's kernels, and leaves out earlier work. While hardware counters
// are in use, the records add nothing to the kernels. The caller calls Finish.
func (t *Tracer) TraceKernels(device Device) (*KernelTrace, error) {
	k := &KernelTrace{tracer: t, sub: t.newSubscription(device, nil), seen: map[kernelRun]bool{}}
	k.sub.needs = needKernels | needLaunchData
	k.sub.trace = k
	if err := t.subscribe(k.sub); err != nil {
		return nil, err
	}
	_, err := t.flush(k.sub, true, func() {
		k.kernels = nil
		clear(k.seen)
		k.sub.reset()
	})
	if err != nil {
		return nil, errors.Join(err, t.unsubscribe(k.sub))
	}
	return k, nil
}

// add takes a valid record of the device. The caller holds router.mu.
func (k *KernelTrace) add(r *tracing.Record) {
	if needOf(r.Kind) != needKernels {
		return
	}
	run := kernelRun{r.Correlation, r.Node, k.symbols.Of(r)}
	isDistinct := !r.InGraph || r.Node != 0
	if isDistinct && k.seen[run] {
		return
	}
	k.seen[run] = true
	size := backend.SizeOfGrid(r.Config.Grid.Count(), r.Config.Block.Count())
	k.kernels = append(k.kernels, TracedKernel{Symbol: run.symbol, Size: size, record: new(*r), gpu: k.sub.gpu})
}

// Finish waits for the device, and returns each kernel once, in the order of the records.
func (k *KernelTrace) Finish() (kernels []TracedKernel, err error) {
	var defect string
	_, err = k.tracer.flush(k.sub, true, func() {
		kernels = k.kernels
		c := &k.sub.counts[0]
		defect = c.invalidReason
		if c.gap != nil {
			defect = c.gap.reason
		}
	})
	if defect != "" {
		err = errors.New(defect)
	}
	return kernels, errors.Join(err, k.tracer.unsubscribe(k.sub))
}

// withoutRecords are the events that need no more of a kernel than its duration.
var withoutRecords = []string{"kernels", "kernel_time", longestKernel}

var noRecord = component.Invalid("the vendor's library gave no record of a kernel that was replayed")

// CanReplay reports whether an event of activity can be worked out for kernels that are replayed. The others would
// count what the vendor does between the passes.
func CanReplay(event eventtable.Event) bool {
	d := definitionOf(event.Name.Base)
	return d != nil && d.needs&^needLaunchData == needKernels && d.name != QueueTime
}

// KernelTotals adds up the activity of kernels that were replayed. Its zero value is empty.
type KernelTotals struct {
	counts      counts
	lacksRecord bool
}

// Add takes a kernel and the time of one of its runs.
func (t *KernelTotals) Add(kernel TracedKernel, nanoseconds int64) {
	record := tracing.Record{Kind: tracing.SerialKernel, Count: 1}
	if kernel.record != nil {
		record = *kernel.record
	} else {
		t.lacksRecord = true
	}
	record.Start = 1 // 0 would say that there is no time
	record.End = record.Start + uint64(nanoseconds)
	t.counts.add(&record)
	t.counts.addLaunch(&record, kernel.gpu)
}

// AddAsRecorded takes a kernel that has a record, and was not replayed.
func (t *KernelTotals) AddAsRecorded(kernel TracedKernel) {
	t.counts.add(kernel.record)
	t.counts.addLaunch(kernel.record, kernel.gpu)
}

// Value takes an event for which CanReplay is true.
func (t *KernelTotals) Value(event eventtable.Event) component.Value {
	if t.lacksRecord && !slices.Contains(withoutRecords, event.Name.Base) {
		return noRecord
	}
	return definitionOf(event.Name.Base).value(&t.counts)
}
