package papitest

import (
	"runtime"
	"strings"
	"testing"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/tool/regression"
	"github.com/gopapi/gopapi/report"
)

// Benchmark measures a function, and then times it with b.Loop, so that counting does not
// slow the timing. It reports each event for one call, in the form that benchstat reads.
// For ns/op to mean much, the function must wait for its kernels.
func Benchmark(b *testing.B, work func() error, events ...string) {
	b.Helper()
	Config{}.Benchmark(b, work, events...)
}

// Benchmark is like the function [Benchmark], with c's choices.
func (c Config) Benchmark(b *testing.B, work func() error, events ...string) {
	b.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	plan, err := regression.NewPlan(events)
	endOn(b, err)
	for _, device := range plan.Devices() {
		holdGPU(b, device.UUID)
	}
	m := c.Measure(b, work, events...)
	for b.Loop() {
		if c.Prepare != nil {
			b.StopTimer()
			endOn(b, c.Prepare())
			b.StartTimer()
		}
		if err := work(); err != nil {
			b.Fatalf("papitest: the benchmark's function failed: %v", err)
		}
	}
	for _, event := range m.counts.Events {
		b.ReportMetric(m.Value(event.Name), unitOf(event, len(plan.Devices()) > 1))
	}
}

// unitOf returns the unit under which benchstat shows an event, such as "dram__bytes_read.sum/op".
func unitOf(event report.Event, withDevice bool) string {
	name, _ := eventtable.Parse(event.Name) // it is a full name
	if !withDevice {
		name.Device = eventtable.NoDevice
	}
	if name.Stat != "" {
		name.Base += "." + name.Stat
		name.Stat = ""
	}
	unit := name.String()
	if name.Component != eventtable.ROCm && name.Component != eventtable.MUSA {
		prefix := eventtable.Name{Component: name.Component}.Bare()
		unit = strings.TrimPrefix(unit, prefix)
	}
	if event.Merge == eventtable.MergeNone || event.Merge == eventtable.MergeGauge {
		return unit
	}
	return unit + "/op"
}
