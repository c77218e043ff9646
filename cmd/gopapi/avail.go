package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/tool/search"
	"github.com/gopapi/gopapi/papi"
)

// availFlags has the value of each flag of `gopapi avail`.
type availFlags struct {
	format                             *format
	chip                               *string
	component, scope, source, event    string
	include, exclude                   []string
	check, passes, noqual, all, groups bool
	ranked                             bool
	// limit is 0 for no limit.
	limit int
}

// The command line has these two sources beside those of eventtable, where the first has no name.
const sourceCounter, sourceFormula = "counter", "formula"

// sources are the values of --source.
var sources = []string{
	sourceCounter, string(eventtable.SourceActivity), string(eventtable.SourceCalls), string(eventtable.SourceGauge),
	sourceFormula,
}

func sourceOf(event papi.Event) string {
	if event.Formula != nil {
		return sourceFormula
	}
	return cmp.Or(string(event.Source), sourceCounter)
}

func availCommand(out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "avail [PATTERN...]",
		Short: "List and search events",
		Long: `Lists the events that this machine can count. An event is a counter, a gauge or a formula, by its name.
With PATTERNs, it lists the events whose name or description has all of them, in any letter case.

The text format also finds related events, such as those of local memory for "spill", and puts the best first.
It shows one line for each metric; --all adds the metric's other forms, such as its rate.`,
		Example: `  gopapi avail dram bytes
  gopapi avail bank conflict
  gopapi avail --component gpu                  # the presets, which have one name on every vendor
  gopapi avail -e cuda:::dram__bytes_read.sum   # all about one event
  gopapi avail --chip GH100 --format names      # for a GPU that is not in this machine`,
		SuggestFor: []string{"list", "ls", "events", "metrics", "search"},
	}
	f := availFlags{format: formatFlag(command, "csv", "names", "papi"), chip: chipFlag(command)}
	flags := command.Flags()
	flags.StringVar(&f.component, "component", "", "list only this `COMPONENT`, such as cuda; gpu lists the presets")
	flags.StringVar(&f.scope, "scope", "", "list only what can be counted in this `SCOPE`, such as device")
	flags.StringVar(&f.source, "source", "", "list only the events of this `SOURCE`: "+strings.Join(sources, ", "))
	flags.StringVarP(&f.event, "event", "e", "", "show the event `NAME` in full")
	flags.StringArrayVarP(&f.include, "include", "i", nil, "list only names that have `TEXT`")
	flags.StringArrayVarP(&f.exclude, "exclude", "x", nil, "leave out names that have `TEXT`")
	flags.BoolVarP(&f.check, "check", "c", false, "mark the events that an event set would refuse")
	flags.BoolVar(&f.passes, "passes", false, "show how many passes (runs of the work) each event needs")
	flags.BoolVar(&f.noqual, "noqual", false, "show names without qualifiers, such as :device=0")
	flags.BoolVar(&f.all, "all", false, "as text, show every form of a metric")
	flags.BoolVar(&f.groups, "groups", false, "list the groups of events, which stat takes with -g")
	flags.BoolVar(&f.ranked, "ranked", false, "find related events too, and put the best first (default as text)")
	flags.IntVar(&f.limit, "limit", 0,
		fmt.Sprintf("show the first `N` events, or with 0 all (default %d for a ranked search on a terminal)", screenful))
	command.RunE = func(_ *cobra.Command, patterns []string) error {
		if f.groups {
			if f.narrows(patterns) || f.event != "" || f.component != "" || f.limit != 0 {
				out.remark("--groups lists every group, whatever the patterns and the other flags")
			}
			return writeGroups(out, f.format.name)
		}
		f.source = strings.ToLower(f.source)
		if f.source != "" && !slices.Contains(sources, f.source) {
			return fmt.Errorf("--source %q: the sources are %s", f.source, strings.Join(sources, ", "))
		}
		if f.limit < 0 {
			return fmt.Errorf("--limit %d: give a number of events, or 0 for all", f.limit)
		}
		if !flags.Changed("ranked") {
			f.ranked = f.format.name == "text"
		}
		f.ranked = f.ranked && len(wordsOf(patterns)) > 0
		if f.ranked && !flags.Changed("limit") && terminalWidth(out.stdout) > 0 {
			f.limit = screenful
		}
		if !flags.Changed("event") {
			return f.list(out, patterns)
		}
		if f.narrows(patterns) {
			return errors.New("-e shows one event, so it takes no pattern, -i, -x, --scope or --source")
		}
		if f.component != "" {
			out.remark("-e ignores --component; give the component in the name, as in cuda:::kernels")
		}
		return f.showOne(out)
	}
	return command
}

// narrows reports whether the command line chooses among the events of a component.
func (f availFlags) narrows(patterns []string) bool {
	return len(patterns)+len(f.include)+len(f.exclude)+len(f.scope)+len(f.source) > 0
}

// showOne writes the event that -e names.
func (f availFlags) showOne(out *output) error {
	event, err := papi.Describe(f.event, papi.OnChip(*f.chip), papi.WithPasses())
	switch {
	case err != nil:
		return err
	case f.format.name == "text":
		writeEventInFull(out, event, *f.chip)
	case f.format.name == "papi":
		writePAPIDetails(out, event, f.noqual)
	case f.format.name == "names":
		out.line("%s", f.nameOf(event))
	default:
		l := f.newLister(out)
		l.begin()
		l.add(event)
		l.end(1)
	}
	return nil
}

func (f availFlags) nameOf(event papi.Event) string {
	if f.noqual {
		return event.Name.Bare()
	}
	return event.Name.String()
}

// list writes the matching events: as they come, unless they are ranked. A component that cannot be listed is only
// remarked on, unless the user asked for that component or for a chip, and nothing was listed.
func (f availFlags) list(out *output, patterns []string) error {
	query, err := search.NewQuery(wordsOf(patterns))
	if err != nil {
		return err
	}
	options := []papi.Option{
		papi.OnChip(*f.chip), papi.InComponent(f.component), papi.InScope(f.scope), papi.Matching(f.filter(query)),
	}
	// A catalogue is large and a listing is short-lived: trade a little time for memory.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	slow := f.check || f.passes || f.format.name == "papi" // each event is scheduled, and shown at once
	if slow {
		options = append(options, papi.WithPasses())
	}
	progress := out.startProgress("events listed")
	progress.shown = progress.shown && (f.ranked || terminalWidth(out.stdout) == 0) // else the list is its own progress
	defer progress.end()

	l, listed := f.newLister(out), 0
	if f.limit > 0 {
		l = l.limited(out, f.limit)
	}
	if f.ranked {
		l = l.ranked(query)
	}
	var unlisted []string
	var failure error
	for event, err := range papi.Events(options...) {
		if err != nil {
			if f.component != "" || *f.chip != "" || event.Name.Component == "" {
				failure = err
			}
			unlisted = append(unlisted, event.Name.Component+" is not listed, or only in part: "+err.Error())
			continue
		}
		listed++
		if listed == 1 {
			l.begin()
		}
		l.add(event)
		progress.step()
		if slow {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
	progress.end()
	if listed == 0 && failure != nil {
		return failure
	}
	if listed == 0 {
		l.begin()
		out.remark("no event matches")
	}
	if listed == 0 && !f.ranked && len(patterns) > 0 {
		out.remark("--ranked finds related events too")
	}
	l.end(listed)
	for _, remark := range unlisted {
		out.remark("%s", remark)
	}
	return nil
}
