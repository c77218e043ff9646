package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/tool/explain"
	"github.com/gopapi/gopapi/report"
)

// warmUpLaunches is more than the three steps with which transformer.py begins.
const warmUpLaunches = 900

// measureExplain prints the whole time of transformer.py under `gopapi explain`, alone, and under Nsight Compute.
// That counts the same metrics for as many launches as explain has counted, and samples no program counters.
func measureExplain(wanted *regexp.Regexp) {
	p := programs{bundle: filepath.Dir(must(os.Executable())), scratch: must(os.MkdirTemp("", "gopapi-bench"))}
	defer func() { check(os.RemoveAll(p.scratch)) }()
	for _, mode := range []string{"Eager", "Graph"} {
		if job := "ExplainTransformer" + mode; wanted.MatchString(job) {
			measureJob(job, func() []result { return p.timeExplain(strings.ToLower(mode)) })
		}
	}
}

// timeExplain runs each party once, since they differ by many seconds. The plain run comes second, when Python's files
// are in the cache, so that a cold start cannot flatter the others.
func (p programs) timeExplain(mode string) []result {
	command := p.command("transformer.py", []string{mode, "20"})
	ours, nsight, alone := result{by: "gopapi"}, result{by: "ncu"}, result{by: "uncounted"}
	var counted int64
	ours.time(func() { counted = p.underExplain(command) })
	alone.time(func() { execute(nil, command) })
	nsight.time(func() { underNsight(command, counted) })
	for _, party := range []*result{&ours, &nsight} {
		party.addOwnTime(alone)
		party.extra += fmt.Sprintf("\t%d counted-launches", counted)
	}
	return []result{ours, nsight, alone}
}

// underExplain returns how many launches were counted. The kernel with the most time must have got a verdict.
func (p programs) underExplain(command []string) int64 {
	file := filepath.Join(p.scratch, "explanation.json")
	gopapi := filepath.Join(p.bundle, "prefix/bin/gopapi")
	printed := execute(nil, slices.Concat([]string{gopapi, "explain", "-o", file, "--"}, command))
	found := must(report.ReadFile(file)).Explanation
	if found.Counted == 0 || len(found.Kernels) == 0 || found.Kernels[0].Verdicts == nil {
		failf("%s was not explained: %+v\n%s", command, found, printed)
	}
	return found.Counted
}

func underNsight(command []string, launches int64) {
	printed := execute(nil, slices.Concat([]string{
		"ncu", "--clock-control", "none", "--cache-control", "none",
		"--metrics", strings.Join(explain.Counters(eventtable.CUDA), ","),
		"--launch-skip", fmt.Sprint(warmUpLaunches), "--launch-count", fmt.Sprint(launches),
	}, command))
	if profiled := strings.Count(printed, "dram__bytes.sum.per_second"); int64(profiled) != launches {
		failf("Nsight Compute has counted %d launches of %d:\n%s", profiled, launches, printed)
	}
}
