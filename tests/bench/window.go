package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/report"
)

// measureWindows times a loop that lies outside the window of `stat`. Its grid is small, so that the loop is
// bound by its launches.
func (p programs) measureWindows(rounds int) {
	command := p.command("solver.cu", []string{"64", "50000"})
	for _, job := range []struct{ name, flags string }{
		{"WindowSkipping", "--launch-skip 1000000"},
		{"WindowAwaitingStart", "--from-start=false"},
		{"WindowClosed", "--launch-count 1"},
	} {
		file := filepath.Join(p.scratch, "window.json")
		stat := []string{filepath.Join(p.bundle, "prefix/bin/gopapi"), "stat", "-e", fourMetrics[0], "-o", file}
		stat = slices.Concat(stat, strings.Fields(job.flags), []string{"--"}, command)
		parties := []result{{by: "gopapi"}, {by: "uncounted"}}
		for range rounds {
			parties[0].times = append(parties[0].times, timesIn(execute(nil, stat))...)
			parties[1].times = append(parties[1].times, timesIn(execute(nil, command))...)
			checkWindow(must(report.ReadFile(file)), job.name == "WindowClosed")
		}
		slowdown := float64(parties[0].median())/float64(parties[1].median()) - 1
		parties[0].extra = fmt.Sprintf("\t%.2f %%-slower", 100*slowdown)
		printResults(job.name, parties)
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
