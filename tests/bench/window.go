package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/report"
)

// measureWindows times a loop that lies outside the window of `stat`. Its grid is small, so that the loop is
// bound by its launches.
func (p programs) measureWindows(rounds int) {
	command := p.command("solver.cu", []string{"64", "50000"})
	for _, job := range []struct {
		name, flags    string
		needsCallbacks bool
	}{
		{"WindowSkipping", "--launch-skip 1000000", true},
		{"WindowAwaitingStart", "--from-start=false", false},
		{"WindowClosed", "--launch-count 1", false},
	} {
		file := filepath.Join(p.scratch, "window.json")
		stat := []string{filepath.Join(p.bundle, "prefix/bin/gopapi"), "stat", "-e", fourMetrics[0], "-o", file}
		stat = slices.Concat(stat, strings.Fields(job.flags), []string{"--"}, command)
		counted, bare, uncounted := result{by: "gopapi"}, result{by: "bare"}, result{by: "uncounted"}
		for range rounds {
			counted.times = append(counted.times, timesIn(execute(nil, stat))...)
			if job.needsCallbacks {
				bare.times = append(bare.times, timesIn(p.underBare(callbacksLibrary, command))...)
			}
			uncounted.times = append(uncounted.times, timesIn(execute(nil, command))...)
			checkWindow(must(report.ReadFile(file)), job.name == "WindowClosed")
		}
		if job.needsCallbacks {
			printSlowdowns(job.name, []result{counted, bare, uncounted})
		} else {
			printSlowdowns(job.name, []result{counted, uncounted})
		}
	}
}

// checkWindow ends the benchmark unless stat was inside the program, and counted one launch or none.
func checkWindow(counts *report.Report, opened bool) {
	kernels := counts.Runs[0].Regions
	countedOne := len(kernels) == 1 && kernels[0].Calls == 1
	saysNever := strings.Contains(strings.Join(counts.Notes, "\n"), "the window never opened")
	if opened && !countedOne || !opened && !saysNever {
		failf("the window has %d kernels: %s", len(kernels), counts.Notes)
	}
}
