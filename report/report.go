// Package report is the stored result of counting: a versioned JSON file that
// `gopapi report` shows. docs/reports.md describes the format.
//
// It also reads the files of PAPI's high-level interface, from PAPI 6.0 on.
//
// It may import component, eventtable and internal/base, and knows no vendor's API.
package report

import (
	"slices"
	"strings"
	"time"

	"github.com/gopapi/gopapi/eventtable"
)

// Report is one or more runs of the same events, in one process or in all those of a command.
// Every list of values in it has one for each event, in order.
type Report struct {
	Source Source  `json:"source"`
	Events []Event `json:"events"`
	Runs   []Run   `json:"runs"`
	// Notes say what the counts cover, and what went wrong.
	Notes []string `json:"notes,omitempty"`
	// Explanation is nil unless `gopapi explain` has written the report.
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Source says where a report came from.
type Source struct {
	// GopapiVersion is the release that has counted. It is empty in files of PAPI, and of gopapi before 0.2.0.
	GopapiVersion string `json:"gopapi_version,omitempty"`

	Time time.Time `json:"time,omitzero"`
	Host string    `json:"host"`
	// Rank is nil outside a parallel job.
	Rank *int `json:"rank,omitempty"`
	// Ranks is how many the job has, if that is known. Job is the same for all of them.
	Ranks int    `json:"ranks,omitempty"`
	Job   string `json:"job,omitempty"`
	// Command is what `gopapi stat` ran. By is "kernel" or "range" if the regions are those.
	Command []string `json:"command,omitempty"`
	By      string   `json:"by,omitempty"`
	// Sampled says that the regions' counts were fitted to samples of the whole device. Totals, calls and
	// times are exact.
	Sampled   bool      `json:"sampled,omitempty"`
	CPU       string    `json:"cpu,omitempty"`
	Devices   []Device  `json:"devices,omitempty"`
	Libraries []Library `json:"libraries,omitempty"`
	Labels    []Label   `json:"labels,omitempty"`
}

// Label is the name that the program has given to something, through ROCTx.
type Label struct {
	// Kind is "thread", "agent", "device" or "stream".
	Kind string `json:"kind"`
	// ID is its number or its address.
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Device is a GPU that was counted on.
type Device struct {
	Component string `json:"component"`
	// Number is the one in the events' names.
	Number int    `json:"number"`
	Name   string `json:"name"`
	Chip   string `json:"chip"`
	UUID   string `json:"uuid"`
}

// Library is the version of a driver, a vendor library or the kernel.
type Library struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Event says what a column of values is.
type Event struct {
	Name  string           `json:"name"`
	Unit  string           `json:"unit,omitempty"`
	Merge eventtable.Merge `json:"merge"`
	// Formula is an expression over other events of the report, which it calls $1, $2 and so on.
	Formula string `json:"formula,omitempty"`
	// Operand says that the event was counted only for a formula.
	Operand bool `json:"operand,omitempty"`
	// CountedBy is what the values of an event with :scope=auto say of themselves: "sampler", "context", or
	// "sampler and context". A file has it once, here, so that those values stay plain numbers.
	CountedBy string `json:"counted_by,omitempty"`
}

// Names returns the names of the events, operands included, in the order of the values.
func (r *Report) Names() []string {
	names := make([]string, len(r.Events))
	for i, event := range r.Events {
		names[i] = event.Name
	}
	return names
}

// Run is one run of the work.
type Run struct {
	// Total is nil if only regions were counted.
	Total *Counts `json:"total,omitempty"`
	// Regions has each parent before its children.
	Regions []Region `json:"regions,omitempty"`
	Samples []Sample `json:"samples,omitempty"`
	// Marks says how often the program has set each of its marks.
	Marks map[string]int64 `json:"marks,omitempty"`
	// PCSamples is nil unless program counters were sampled. It covers all the time in which that was done.
	PCSamples *PCSamples `json:"pc_samples,omitempty"`
	// Timeline is nil unless it was asked for.
	Timeline *Timeline `json:"timeline,omitempty"`
	// Partial says why the counts end before the work did. It is empty for a whole run.
	Partial string `json:"partial,omitempty"`
}

// Counts is what was counted over some time.
type Counts struct {
	// Time is that of the wall clock. For a kernel that was sampled or replayed, it is the sum of the launches'
	// times on the GPU, even where they overlap.
	Time   time.Duration `json:"nanoseconds"`
	Values []Value       `json:"values"`
}

// Sample is one interval of a time series.
type Sample struct {
	// Start is measured from the beginning of the run.
	Start time.Duration `json:"start_nanoseconds"`
	Counts
}

// Region is the sum of the calls of one name under one parent.
type Region struct {
	// Path is the names of its parents, outermost first, and then its own.
	Path []string `json:"path"`
	// Thread tells apart the threads of PAPI's high-level interface.
	Thread int `json:"thread,omitempty"`
	// Calls counts the calls that have ended. Unfinished calls have not, and are in no count of this region.
	Calls      int64 `json:"calls"`
	Unfinished int64 `json:"unfinished,omitempty"`
	// Overlapped says that a call was open together with one that was neither around
	// it nor inside it. Both then count all that happened.
	Overlapped bool   `json:"overlapped,omitempty"`
	Inclusive  Counts `json:"inclusive"`
	// Exclusive leaves out the time in which a child was open.
	Exclusive Counts `json:"exclusive"`
	// Spread is nil unless it was asked for.
	Spread *Spreads `json:"spread,omitempty"`
	// Outside marks the row of a sampled run for what the GPU did outside all kernels or ranges. It has no calls.
	Outside bool `json:"outside,omitempty"`
	// Members makes this the joint row of kernels or ranges that the samples cannot tell apart, and has their paths.
	// Each has a row of its own too, with its exact calls and times and no estimates. This row has the sums of all.
	Members [][]string `json:"members,omitempty"`
}

// The names of a region that is [Region.Outside].
const (
	OutsideKernels = "(outside kernels)"
	OutsideRanges  = "(outside ranges)"
)

// JointPath returns the path for a region with these [Region.Members]. It does not depend on their order.
func JointPath(members [][]string) []string {
	names := make([]string, len(members))
	for i, path := range members {
		names[i] = strings.Join(path, " > ")
	}
	slices.Sort(names)
	return []string{"(together) " + strings.Join(names, " + ")}
}

// Spreads says how the inclusive counts of a region varied from call to call.
type Spreads struct {
	Nanoseconds Spread   `json:"nanoseconds"`
	Values      []Spread `json:"values"`
}

// Spread is the statistics of one count, over the calls that gave a valid value.
type Spread struct {
	Calls int64 `json:"calls"`
	Min   Value `json:"min"`
	Mean  Value `json:"mean"`
	Max   Value `json:"max"`
	// StdDev is that of a sample, so it needs two calls.
	StdDev Value `json:"stddev"`
}
