package stat

import (
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/inject"
	"github.com/gopapi/gopapi/internal/merge"
	"github.com/gopapi/gopapi/report"
)

const goAdvice = "is written in Go, and counting inside it would load a second Go runtime, which can hang it; use the packages papi or papitest in it, or count it from outside"

// findLibrary returns libpapi, if the command can take it.
func findLibrary(command string) (string, error) {
	if path, err := exec.LookPath(command); err == nil {
		if _, err := buildinfo.ReadFile(path); err == nil {
			return "", fmt.Errorf("%s %s", command, goAdvice)
		}
	}
	if chosen := strings.TrimSpace(os.Getenv("GOPAPI_LIBRARY")); chosen != "" {
		if err := checkLibrary(chosen); err != nil {
			return "", fmt.Errorf("GOPAPI_LIBRARY: %w", err)
		}
		return filepath.Abs(chosen)
	}
	self, _ := os.Executable()
	home, _ := os.UserHomeDir()
	for _, prefix := range []string{filepath.Dir(filepath.Dir(self)), filepath.Join(home, ".local", "gopapi")} {
		if path := filepath.Join(prefix, "lib", "libpapi.so"); filepath.IsAbs(path) && checkLibrary(path) == nil {
			return path, nil
		}
	}
	return "", errors.New("this is counted inside the program, which needs gopapi's libpapi: run `make install` in gopapi's source, or set GOPAPI_LIBRARY to the file")
}

func checkLibrary(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	symbols, _ := file.DynamicSymbols()
	has := func(name string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	}
	if !has("gopapi_last_error") || !has("InitializeInjection") {
		return fmt.Errorf("%s is not the libpapi of this gopapi; `make install` builds that", path)
	}
	return nil
}

// inside is the processes of one run that count themselves.
type inside struct {
	folder  string
	columns []int
}

// prepareInside returns the variables that the command needs too.
func (r *runner) prepareInside(pass pass) (*inside, []string, error) {
	job := inject.Job{Vendor: r.vendor, By: r.By, Kernels: r.Kernels}
	for _, column := range pass.inside {
		event := r.columns[column]
		job.Events = append(job.Events, inject.Event{
			Event: report.Event{Name: r.described.Events[column].Name, Merge: event.Merge}, Source: event.Source, Intrusive: event.Intrusive, Share: pass.group[column],
		})
	}
	text, _ := json.Marshal(job) // only texts
	folder, err := os.MkdirTemp("", "gopapi-stat")
	if err == nil {
		folder, err = filepath.Abs(folder)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	variables := []string{inject.JobVariable + "=" + string(text), inject.FolderVariable + "=" + folder}
	switch r.vendor {
	case eventtable.CUDA:
		variables = append(variables, "CUDA_INJECTION64_PATH="+r.library)
	case eventtable.ROCm:
		// Only this mode counts the kernels of one process, and waits for them.
		variables = append(variables, "ROCP_TOOL_LIBRARIES="+r.library, dispatchVariable+"=1")
	}
	if r.By == inject.ByRange {
		variables = append(variables, "NVTX_INJECTION64_PATH="+r.library)
	}
	return &inside{folder, pass.inside}, variables, nil
}

// collect adds up what the processes have written so far.
func (r *runner) collect(in *inside, ended bool) *merge.Run {
	sum := merge.NewRun(r.described.Events)
	if in == nil {
		return sum
	}
	entries, _ := os.ReadDir(in.folder) // with none, nothing has been counted
	failure, processes := "", 0
	for _, entry := range entries {
		if entry.Name() == inject.GoMarker {
			failure = "a process of the command " + goAdvice
		}
		if filepath.Ext(entry.Name()) != ".json" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		part, err := report.ReadFile(filepath.Join(in.folder, entry.Name()))
		if err == nil && (len(part.Events) != len(in.columns) || len(part.Runs) != 1) {
			err = errors.New("they are of other events; the command must leave " + inject.JobVariable + " as it is")
		}
		if err != nil {
			failure = fmt.Sprint("the counts of a process cannot be read: ", err)
			continue
		}
		processes++
		r.addProcess(sum, part, in.columns)
	}
	if processes == 0 && failure == "" {
		failure = "no process of the command has loaded libpapi: it used no GPU and no ranges, or did not pass on its environment"
	}
	if r.By == inject.ByKernel {
		for _, column := range in.columns {
			sum.Total.Values[column] = merge.Values(r.columns[column].Merge, sum.Total.Values[column], r.totalOf(sum.Regions, column))
		}
	}
	if failure != "" && ended {
		r.note(failure)
	}
	sum.Each(func(region *report.Region, values []report.Value) {
		for _, column := range in.columns {
			switch {
			case region == nil && failure != "":
				values[column] = report.Value{Value: component.Invalid(failure)}
			case values[column] == merge.Absent && region != nil && region.Calls == 0:
				values[column].Value = component.Invalid("no call has ended")
			case values[column] == merge.Absent:
				values[column].Value = component.Invalid(inject.Unused)
			}
		}
	})
	return sum
}

// totalOf adds by halves, since a sum of parts is as long as they are together.
func (r *runner) totalOf(kernels []report.Region, column int) report.Value {
	switch half := len(kernels) / 2; len(kernels) {
	case 0:
		return merge.Absent
	case 1:
		return kernels[0].Inclusive.Values[column]
	default:
		return merge.Values(r.columns[column].Merge, r.totalOf(kernels[:half], column), r.totalOf(kernels[half:], column))
	}
}

func (r *runner) addProcess(sum *merge.Run, part *report.Report, columns []int) {
	run := part.Runs[0]
	// A process that used no GPU takes nothing from the ratios of one that did.
	unused := func(values []report.Value) {
		for i, value := range values {
			if value.Reason() == inject.Unused {
				values[i] = merge.Absent
			}
		}
	}
	if run.Total != nil {
		unused(run.Total.Values)
	}
	for _, region := range run.Regions {
		unused(region.Inclusive.Values)
		unused(region.Exclusive.Values)
	}
	sum.Add(run, merge.Part{Positions: columns})
	source := &r.described.Source
	source.Devices, source.Labels = union(source.Devices, part.Source.Devices), union(source.Labels, part.Source.Labels)
	// The program may have brought libraries of its own.
	for _, library := range part.Source.Libraries {
		source.Libraries = append(slices.DeleteFunc(source.Libraries, func(other report.Library) bool { return other.Name == library.Name }), library)
	}
	for _, note := range part.Notes {
		r.note(note)
	}
}

func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}
