package main

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed testdata/*.c testdata/*.cu
var clientSources embed.FS

// clientRun is one run of testdata/papi_client.c.
type clientRun struct {
	variable  string
	arguments []string
	// jobs has the jobs that each line of the client stands for.
	jobs map[string][]string
}

// PAPI has only one way to count, which is the peer of all of ours.
var papiRuns = []clientRun{
	{jobs: map[string][]string{
		"first_start_ms": {"FirstStart", "AutoFirstStart"},
		"start_stop_ms":  {"StartStop", "AutoStartStop"},
		"read_ms":        {"Read", "DeviceRead", "AutoRead"},
	}},
	{arguments: []string{"regions"}, jobs: map[string][]string{"region_ms": {"Region", "AutoRegion"}}},
}

var gopapiRuns = []clientRun{
	{jobs: map[string][]string{
		"first_start_ms": {"FirstStart"}, "start_stop_ms": {"StartStop"}, "read_ms": {"Read", "DeviceRead"},
	}},
	{arguments: []string{"regions"}, jobs: map[string][]string{"region_ms": {"Region"}}},
	{autoByDefault, []string{"reads", "5000"}, map[string][]string{
		"first_start_ms": {"AutoFirstStart"}, "start_stop_ms": {"AutoStartStop"}, "read_ms": {"AutoRead"},
	}},
	{autoByDefault, []string{"regions", "2000"}, map[string][]string{"region_ms": {"AutoRegion"}}},
}

func (r clientRun) serves(wanted *regexp.Regexp) bool {
	for _, jobs := range r.jobs {
		if slices.ContainsFunc(jobs, wanted.MatchString) {
			return true
		}
	}
	return false
}

// measureLibpapi runs a C client on the libpapi in prefix, and adds its results by job.
func measureLibpapi(prefix string, wanted *regexp.Regexp, results map[string][]result) {
	prefix = must(filepath.Abs(prefix))
	lib := filepath.Join(prefix, "lib")
	include := filepath.Join(prefix, "include")
	folder := must(os.MkdirTemp("", "gopapi-bench"))
	defer func() { check(os.RemoveAll(folder)) }()
	check(os.CopyFS(folder, clientSources))
	execute := func(variable, program string, args ...string) string {
		command := exec.Command(program, args...)
		command.Dir = filepath.Join(folder, "testdata")
		command.Stderr = os.Stderr
		command.Env = append(os.Environ(), "LD_LIBRARY_PATH="+lib+":"+os.Getenv("LD_LIBRARY_PATH"))
		command.Env = append(command.Env, strings.Fields(variable)...)
		printed, err := command.Output()
		// The client ends with status 1 if a count was wrong, which is a result like the others.
		exit, exited := errors.AsType[*exec.ExitError](err)
		wrongCount := exited && exit.ExitCode() == 1 && program != "nvcc"
		if err != nil && !wrongCount {
			failf("%s for the libpapi in %s: %v", program, prefix, err)
		}
		return string(printed)
	}
	execute("", "nvcc", "-O2", "-arch=native", "-o", "client", "-I"+include,
		"papi_client.c", "axpy.cu", "-L"+lib, "-lpapi")
	runs := papiRuns
	if _, err := os.Stat(filepath.Join(include, "gopapi.h")); err == nil {
		runs = gopapiRuns
	}
	for _, run := range runs {
		if run.serves(wanted) {
			run.addResults(filepath.Base(prefix), execute(run.variable, "./client", run.arguments...), results)
		}
	}
}

func (r clientRun) addResults(by, printed string, results map[string][]result) {
	for line := range strings.Lines(printed) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "wrong_counts" {
			way := ""
			if r.variable == autoByDefault {
				way = "-auto"
			}
			fmt.Printf("wrong-counts-of-%s%s: %s\n", strings.ToLower(by), way, value)
		}
		for _, job := range r.jobs[name] {
			milliseconds := must(strconv.ParseFloat(value, 64))
			results[job] = append(results[job], result{
				by:    by,
				times: []time.Duration{time.Duration(milliseconds * 1e6)},
			})
		}
	}
}
