package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gopapi/gopapi/native"
	"github.com/gopapi/gopapi/native/cuda"
	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/accuracy"
)

// The jobs of this file run whole programs under `stat --by kernel --sampled`. They need the rest of the GPU bundle.

// The fit aligns the clocks by active cycles. They are named here so that the bare calls count them too.
const sampledMetrics = "sm__pipe_tensor_cycles_active.sum,dram__bytes_read.sum,dram__bytes_write.sum," +
	"sm__cycles_active.sum"

// slowdownRun is one process. It prints as many times for each of its jobs, in the order of the jobs.
type slowdownRun struct {
	jobs      []string
	source    string
	arguments []string
}

// One Python serves two jobs, since it takes seconds to start.
var slowdownRuns = []slowdownRun{
	{[]string{"SampledSolverGraph"}, "solver.cu", []string{"2048", "3000", "graph"}},
	{[]string{"SampledSolverEager"}, "solver.cu", []string{"2048", "3000"}},
	{[]string{"SampledTransformerGraph", "SampledTransformerEager"}, "transformer.py", []string{"graph,eager", "10", "7"}},
}

// programs builds and runs the workloads of the bundle that the benchmark lies in.
type programs struct {
	bundle, scratch string
}

// measureSampled must come before this process has a context, which the samples would see.
func measureSampled(wanted *regexp.Regexp, rounds int, verbose bool) {
	p := programs{bundle: filepath.Dir(must(os.Executable())), scratch: must(os.MkdirTemp("", "gopapi-bench"))}
	defer func() { check(os.RemoveAll(p.scratch)) }()
	for _, run := range slowdownRuns {
		if slices.ContainsFunc(run.jobs, wanted.MatchString) {
			attempt(run.jobs[0], func() { p.measureSlowdown(run, rounds) })
		}
	}
	if wanted.MatchString("Window") {
		attempt("Window", func() { p.measureWindows(rounds) })
	}
	for _, workload := range accuracy.Workloads {
		if job := "SampledError" + workload.Name; wanted.MatchString(job) {
			attempt(job, func() { p.measureError(job, workload, verbose) })
		}
	}
}

// command returns the command line of a workload, and compiles it at first need.
func (p programs) command(source string, arguments []string) []string {
	path := filepath.Join(p.bundle, "source/tests/testdata", source)
	if _, err := os.Stat(path); err != nil {
		failf("%v; the jobs named Sampled and Explain run only from the folder that `make gpu-bundle` builds", err)
	}
	if strings.HasSuffix(source, ".py") {
		return append([]string{"python3", path}, arguments...)
	}
	program := filepath.Join(p.scratch, strings.TrimSuffix(source, ".cu"))
	if _, err := os.Stat(program); err != nil {
		output("nvcc", "-O2", "-arch=native", "-isystem", filepath.Join(p.bundle, "nvtx"), "-o", program, path)
	}
	return append([]string{program}, arguments...)
}

// execute returns all that a command prints. The command must succeed.
func execute(variables, command []string) string {
	process := exec.Command(command[0], command[1:]...)
	process.Env = append(os.Environ(), variables...)
	printed, err := process.CombinedOutput()
	if err != nil {
		failf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}

// underStat runs a command under `stat --by kernel`, whose totals must be whole and valid.
func (p programs) underStat(command []string, flags ...string) (printed string, counts *report.Report) {
	file := filepath.Join(p.scratch, "counts.json")
	gopapi := filepath.Join(p.bundle, "prefix/bin/gopapi")
	stat := []string{gopapi, "stat", "--by", "kernel", "-e", sampledMetrics, "-o", file}
	printed = execute(nil, slices.Concat(stat, flags, []string{"--"}, command))
	counts = must(report.ReadFile(file))
	run := counts.Runs[0]
	column := must(accuracy.ColumnOf(counts, accuracy.BytesRead))
	if total := run.Total.Values[column]; run.Partial != "" || !total.Valid() || total.Float64() == 0 {
		failf("%s was not counted: %v %s %s\n%s", command, total, run.Partial, counts.Notes, printed)
	}
	return printed, counts
}

// bareLibrary is a library of testdata/ that does a job with the vendor's calls alone.
type bareLibrary struct {
	file string
	// summary matches what it prints if it has done the job.
	summary *regexp.Regexp
}

var (
	samplerLibrary = bareLibrary{
		"bare_sampler.so", regexp.MustCompile(`bare: [1-9]\d* samples, [1-9]\d* launches, 0 dropped`),
	}
	callbacksLibrary = bareLibrary{"bare_callbacks.so", regexp.MustCompile(`bare: [1-9]\d* launches`)}
	sessionLibrary   = bareLibrary{"bare_session.so", regexp.MustCompile(`bare: [1-9]\d* warps`)}
)

// underBare runs a command under a bare library. That is linked with no CUPTI, so that it serves any release.
// PyTorch takes the preloaded one in place of its own.
func (p programs) underBare(library bareLibrary, command []string) string {
	cupti := must(native.FindCUPTI(must(must(cuda.Load()).DriverGetVersion()) / 1000)).CUPTI
	printed := execute([]string{
		"LD_PRELOAD=" + cupti,
		"CUDA_INJECTION64_PATH=" + filepath.Join(p.bundle, library.file),
		"BARE_EVENTS=" + sampledMetrics,
	}, command)
	if !library.summary.MatchString(printed) {
		failf("%s has not counted %s:\n%s", library.file, command, printed)
	}
	return printed
}

var printedTime = regexp.MustCompile(`(?m)^([\d.]+) (us an iteration|ms a step)`)

// timesIn returns the times of a step that a workload has printed.
func timesIn(printed string) (times []time.Duration) {
	for _, match := range printedTime.FindAllStringSubmatch(printed, -1) {
		unit := time.Microsecond
		if strings.HasPrefix(match[2], "ms") {
			unit = time.Millisecond
		}
		times = append(times, time.Duration(must(strconv.ParseFloat(match[1], 64))*float64(unit)))
	}
	if times == nil {
		failf("the workload has printed no time:\n%s", printed)
	}
	return times
}

// measureSlowdown prints the time of a step under each party. They take turns, so that drift touches all alike.
func (p programs) measureSlowdown(run slowdownRun, rounds int) {
	command := p.command(run.source, run.arguments)
	results := make([][]result, len(run.jobs))
	for job := range results {
		results[job] = []result{{by: "gopapi"}, {by: "bare"}, {by: "uncounted"}}
	}
	for range rounds {
		sampled, _ := p.underStat(command, "--sampled")
		for party, printed := range []string{sampled, p.underBare(samplerLibrary, command), execute(nil, command)} {
			times := timesIn(printed)
			for job, share := range slices.Collect(slices.Chunk(times, len(times)/len(run.jobs))) {
				results[job][party].times = append(results[job][party].times, share...)
			}
		}
	}
	for job, parties := range results {
		printSlowdowns(run.jobs[job], parties)
	}
}

// printSlowdowns compares each party with the last, which is the uncounted program.
func printSlowdowns(job string, parties []result) {
	last := len(parties) - 1
	uncounted := float64(parties[last].median())
	for i := range parties[:last] {
		parties[i].extra = fmt.Sprintf("\t%.2f %%-slower", 100*(float64(parties[i].median())/uncounted-1))
	}
	printResults(job, parties)
}

// measureError prints a row for each event. Its count is the number of kernels that were compared.
func (p programs) measureError(job string, workload accuracy.Workload, verbose bool) {
	_, exact := p.underStat(p.command(workload.Source, workload.Exact))
	_, sampled := p.underStat(p.command(workload.Source, workload.Sampled), "--sampled")
	for _, event := range workload.Events {
		c := must(accuracy.Compare(exact, sampled, event))
		fmt.Printf("Benchmark%s/event=%s\t%d\t%.2f median-%%\t%.2f worst-%%\t%.2f stray-%%\t%.0f covered-%%\n",
			job, strings.TrimPrefix(event, "cuda:::"), len(c),
			100*c.MedianError(), 100*c.WorstError(), 100*c.Stray(), 100*c.Coverage())
		if verbose {
			for _, kernel := range c {
				fmt.Println("    ", kernel)
			}
		}
	}
}
