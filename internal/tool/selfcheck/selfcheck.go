// Package selfcheck is `gopapi check`. It counts work of known size on every device that can be
// driven, and compares each count with the expected one.
//
// It counts through papi, as a user would, and gets its work from package workload. It may import
// any layer but cmd.
package selfcheck

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/papi"
)

// Result is one count beside what it should be.
type Result struct {
	Name     string     `json:"name"`
	Event    string     `json:"event"`
	Counted  papi.Value `json:"counted"`
	Expected int64      `json:"expected"`
	// Min and Max are the counts that pass. Where it must be exact, both are Expected.
	Min int64 `json:"min"`
	Max int64 `json:"max"`
	OK  bool  `json:"ok"`
	// Reason says why Counted is invalid. Refused says that this is right, since the machine cannot count it.
	Reason  string `json:"reason,omitempty"`
	Refused bool   `json:"refused,omitempty"`

	// mayRefuse lets an invalid value pass. A wrong number never does, and then hint says what it means.
	mayRefuse bool
	hint      string
}

// withCount returns the result with its count filled in, and compared with the limits.
func (r Result) withCount(counted papi.Value) Result {
	number, whole := counted.Int64()
	r.Counted = counted
	r.Reason = counted.Reason()
	r.Refused = r.mayRefuse && !counted.Valid()
	r.OK = r.Refused || whole && r.Min <= number && number <= r.Max
	return r
}

// Status is the outcome on one device.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Skipped means that nothing can be counted there.
	Skipped Status = "skipped"
	// Broken means that the check should have run, but could not.
	Broken Status = "error"
)

// Device is the checks of one GPU, of the CPU, or of a component with no device.
type Device struct {
	Component string   `json:"component"`
	Name      string   `json:"name,omitempty"`
	UUID      string   `json:"uuid,omitempty"`
	Status    Status   `json:"status"`
	Reason    string   `json:"reason,omitempty"`
	Results   []Result `json:"checks"`
}

var gpuChecks = map[string]func(device int, progress func()) ([]Result, error){
	eventtable.CUDA: checkNVIDIA,
	eventtable.MUSA: checkMooreThreads,
	eventtable.ROCm: checkAMD,
}

// Components returns the names of the components that have checks. It starts no driver.
func Components() []string {
	return append([]string{eventtable.CPU}, slices.Sorted(maps.Keys(gpuChecks))...)
}

// Run checks every device of some components. It calls progress after each count.
func Run(components []papi.Component, progress func()) []Device {
	var devices []Device
	for _, c := range components {
		if c.Name == eventtable.CPU {
			results, err := checkCPU(progress)
			devices = append(devices, Device{Component: c.Name, Name: "CPU"}.concluded(results, err))
		} else if len(c.Devices) == 0 {
			devices = append(devices, Device{Component: c.Name}.concluded(nil, c.Disabled))
		}
		for _, gpu := range c.Devices {
			var results []Result
			err := gpu.Disabled
			if err == nil {
				results, err = gpuChecks[c.Name](gpu.Number, progress)
			}
			name := fmt.Sprintf("device %d (%s)", gpu.Number, gpu.Name)
			devices = append(devices, Device{Component: c.Name, Name: name, UUID: gpu.UUID}.concluded(results, err))
		}
	}
	return devices
}

// concluded returns the device with its results and its status. A wrong count outranks err.
func (d Device) concluded(results []Result, err error) Device {
	d.Results = append([]Result{}, results...) // never nil, so that JSON has a list
	switch {
	case slices.ContainsFunc(results, Result.failed):
		d.Status = Failed
		d.Reason = explainFailure(d.Component, results)
	case len(results) == 0 && (errors.Is(err, papi.ErrDisabled) || errors.Is(err, papi.ErrPermission)):
		d.Status = Skipped
		d.Reason = err.Error()
	case err != nil:
		d.Status = Broken
		d.Reason = err.Error()
	default:
		d.Status = Passed
	}
	return d
}

func (r Result) failed() bool { return !r.OK }

// explainFailure gives the likely cause and what to do. At least one result must have failed.
func explainFailure(component string, results []Result) string {
	firstInvalid := slices.IndexFunc(results, func(r Result) bool { return r.failed() && !r.Counted.Valid() })
	allZero := !slices.ContainsFunc(results, func(r Result) bool { return r.Counted.Float64() != 0 })
	reason := "a count is wrong"
	if firstInvalid >= 0 {
		reason = "a count is invalid: " + results[firstInvalid].Counted.Reason()
	} else if allZero {
		reason = "every counter read 0 although the work ran. Likely causes: " +
			"another profiler or DCGM has the counters; " +
			"the device is virtual, sandboxed or shared through MIG or MPS; " +
			"the vendor's library does not match the driver"
	}
	if first := results[slices.IndexFunc(results, Result.failed)]; first.hint != "" {
		reason += ". " + first.hint
	}
	switch component {
	case eventtable.ROCm:
		reason += ". On AMD, other processes' work can be counted too. " +
			"Please report this, with the output of `gopapi check --format json`"
	case eventtable.MUSA:
		reason += ". The layouts of this SDK's records may differ from those inferred: " +
			"please report that, with the file of --dump-records"
	}
	return reason
}

// count measures work with a stopped set of one event.
func count(set *papi.EventSet, work func() error) (papi.Value, error) {
	values, err := countAll(set, work)
	return values[0], err
}

// countAll measures work with a stopped set, and returns one value for each event.
func countAll(set *papi.EventSet, work func() error) ([]papi.Value, error) {
	values := make([]papi.Value, set.Len())
	if err := set.Start(); err != nil {
		return values, err
	}
	return values, errors.Join(work(), set.Stop(values))
}
