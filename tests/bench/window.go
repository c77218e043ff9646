package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/report"
)

// windowStates has flags of `stat` that keep a program's loop outside the window, each for another reason.
var windowStates = []struct {
	name, flags string
	// opens says that the program's first launch is counted.
	opens bool
}{
	{"skipping", "--launch-skip 10000000", false},
	{"skipping-in-range", "--launch-skip 10000000 --in-range solve", false},
	{"awaiting-start", "--from-start=false", false},
	{"closed", "--launch-count 1", true},
}

// measureWindows times two loops outside the window of `stat`. One has short kernels, and the other has empty ones,
// which hide none of the host's time.
func (p programs) measureWindows(rounds int) {
	p.measureWindow("WindowSolver", p.command("solver.cu", []string{"64", "25000"}), rounds)
	p.measureWindow("WindowEmpty", p.command("empty.cu", []string{"3000"}), rounds)
}

// measureWindow lets the parties take turns, so that drift touches all alike.
func (p programs) measureWindow(job string, command []string, rounds int) {
	file := filepath.Join(p.scratch, "window.json")
	stat := []string{filepath.Join(p.bundle, "prefix/bin/gopapi"), "stat", "-e", fourMetrics[0], "-o", file}
	ours := make([]result, len(windowStates))
	bare, bareClosed, uncounted := result{by: "bare"}, result{by: "bare-closed"}, result{by: "uncounted"}
	for range rounds {
		for i, state := range windowStates {
			printed := execute(nil, slices.Concat(stat, strings.Fields(state.flags), []string{"--"}, command))
			checkWindow(must(report.ReadFile(file)), state.opens)
			ours[i].by = state.name
			ours[i].times = append(ours[i].times, timesIn(printed)...)
		}
		bare.times = append(bare.times, timesIn(p.underBare(callbacksLibrary, command))...)
		bareClosed.times = append(bareClosed.times, timesIn(p.underBare(sessionLibrary, command))...)
		uncounted.times = append(uncounted.times, timesIn(execute(nil, command))...)
	}
	printSlowdowns(job, append(ours, bare, bareClosed, uncounted))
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
