package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/tool/inject"
	"github.com/gopapi/gopapi/internal/tool/stat"
	"github.com/gopapi/gopapi/papi"
	"github.com/gopapi/gopapi/report"
)

// commandStatus is the exit status of a counted command. It is passed on with no message, since the
// command has said itself what went wrong.
type commandStatus int

func (s commandStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

const minInterval, maxRepeats = 10 * time.Millisecond, 10_000

func statCommand(out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "stat [flags] -- COMMAND...",
		Short: "Count an unchanged program",
		Long: `Runs a program and counts its events: in total, for each kernel, or for each NVTX or ROCTx range.
Without -e, -g or -i it counts a default set. ` + "`gopapi avail`" + ` finds other events.

With --by, counts are exact, and the program waits after each kernel or range. With --sampled as well, it runs
at full speed, and the counts of each row are estimates.

With --from-start=false, counting waits for the program to call cudaProfilerStart or roctxProfilerResume.

The result goes to stderr, or to the file of -o. The exit status is the program's.`,
		Example: `  gopapi stat -- ./app                                    # totals
  gopapi stat -e gpu:::dram_bytes,gpu:::warps -- ./app    # events of your choice
  gopapi stat --by kernel --sampled -- python3 train.py   # each kernel, at full speed
  gopapi stat --by line -- ./app                          # the source lines where kernels stall
  gopapi stat -o app.trace.json -- ./app                  # a timeline for Perfetto
  gopapi stat --by kernel -g roofline --replay -o page.html -- ./app
  mpirun gopapi stat -o counts -- ./app                   # a file for each rank, in the folder counts`,
		SuggestFor: []string{"run", "profile", "record", "count", "trace"},
	}
	var config stat.Config
	flags, format := command.Flags(), formatFlag(command, "csv", "html", "jsonl", traceFormat)
	flags.SetInterspersed(false) // the flags after the command's name are the command's
	events := flags.StringArrayP("events", "e", nil, "count these `EVENTS`, with commas between them")
	groups := flags.StringArrayP("group", "g", nil, "count a `GROUP` of events, such as flops; avail --groups lists them")
	inputs := inputFlag(command)
	file := flags.StringP("output", "o", "",
		"write the result to a `FILE`, or the results of MPI ranks to a folder; the format is\n"+
			"JSON unless the name ends in .html, .csv, .txt, .trace.json or, with --interval, .jsonl")
	flags.StringVar(&config.By, "by", "", "give a row to each `UNIT`: kernel, range, or line for samples by source line")
	flags.BoolVar(&config.Sampled, "sampled", false,
		"with --by, estimate each row's counters from samples; the command runs at full speed")
	flags.BoolVar(&config.Timeline, "timeline", false,
		"also store when each kernel, copy and range ran, for a trace; implies --sampled")
	flags.StringVar(&config.Kernels, "kernel", "", "count only the kernels whose name matches a `REGEXP`")
	flags.StringVar(&config.ExcludedKernels, "exclude-kernel", "",
		"leave out the kernels whose name matches a `REGEXP`")
	finishWindow := windowFlags(command, &config.Window)
	flags.BoolVar(&config.BySize, "by-size", false, "give a kernel a row for each grid and block that it is launched with")
	flags.BoolVar(&config.Collectives, "collectives", false,
		"count NCCL's kernels and ranges too, although waiting for them can hang the command")
	flags.DurationVar(&config.Interval, "interval", 0,
		"give a time series, with this `TIME` between samples, such as 100ms")
	flags.IntVar(&config.Repeat, "repeat", 1, "run the command `N` times, and keep each run")
	flags.BoolVar(&config.Replay, "replay", false, "if the events need several passes, run the command once for each")
	flags.BoolVar(&config.ReplayKernels, "replay-kernels", false,
		"run each kernel once for each pass that the events need, also inside graphs")
	out.exactFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			config.Command = args
		}
		list, err := readList(strings.Join(*events, "\n"), *inputs)
		if err != nil {
			return err
		}
		config.Events, err = statEvents(list.Events, *groups)
		if err != nil {
			return err
		}
		if config.Events == nil && (*events != nil || *groups != nil) {
			return errors.New("the list of events is empty; leave out -e and -g for the defaults")
		}
		if err := finishWindow(args); err != nil {
			return err
		}
		if err := applySettings(out, list.Settings, &config); err != nil {
			return err
		}
		if !flags.Changed("format") {
			format.name = "" // the destination chooses
		}
		*file, format.name, err = applyTimeline(out, &config, *file, format.name)
		if err != nil {
			return err
		}
		if err := checkStat(&config, flags.Changed("interval")); err != nil {
			return err
		}
		to, err := newDestination(out, *file, format.name, config.Interval > 0)
		if err != nil {
			return err
		}
		return runCounted(out, config, to, stat.Run)
	}
	return command
}

// runCounted has run count the command, and writes the result. If the command fails, its status is the error.
func runCounted(
	out *output, config stat.Config, to *destination, run func(stat.Config) (*report.Report, int, error),
) error {
	to.follow(&config)
	// A reader of the output that goes away must not end stat, which would take the command with it.
	if !signal.Ignored(syscall.SIGPIPE) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	result, status, err := run(config)
	err = countingError(err, config.Command)
	if result != nil {
		err = errors.Join(err, to.finish(result))
	}
	if status == 0 {
		return err
	}
	if err != nil {
		out.remark("%v", err)
	}
	return commandStatus(status)
}

// statEvents returns some events, and then the names of the groups of -g. It returns nil if there are none.
func statEvents(events, groups []string) ([]string, error) {
	for _, group := range eventtable.SplitList(strings.Join(groups, ",")) {
		members, _, err := papi.Expand([]string{group})
		if err != nil {
			return nil, err
		}
		if slices.Equal(members, []string{group}) {
			return nil, fmt.Errorf("there is no group %q; `gopapi avail --groups` lists them", group)
		}
		events = append(events, group)
	}
	return events, nil
}

// checkStat refuses flags that do not go together. It also puts c.By into its plain form, and sets it
// where a filter implies it.
func checkStat(c *stat.Config, hasInterval bool) error {
	filtered := c.Kernels != "" || c.ExcludedKernels != ""
	c.By = strings.ToLower(strings.TrimSpace(c.By))
	if c.By == "" && (filtered || c.ReplayKernels || c.Window.IsSet() || c.BySize) {
		c.By = inject.ByKernel
	}
	if c.By == "line" { // Its rows are no regions.
		c.By = ""
		c.ByLine = true
	}
	patternErr := errors.Join(checkPattern("--kernel", c.Kernels), checkPattern("--exclude-kernel", c.ExcludedKernels))
	switch {
	case !slices.Contains([]string{"", inject.ByKernel, inject.ByRange}, c.By):
		return fmt.Errorf("--by %q: give kernel, range or line", c.By)
	case patternErr != nil:
		return patternErr
	case filtered && c.By != inject.ByKernel:
		return errors.New("--kernel and --exclude-kernel go with --by kernel")
	case c.ReplayKernels && c.By != inject.ByKernel:
		return errors.New("--replay-kernels goes with --by kernel; --replay runs the whole command for each pass")
	case c.ReplayKernels && c.Sampled:
		return errors.New("--replay-kernels makes each kernel wait, and --sampled or a timeline makes none; give one")
	case c.ReplayKernels && c.Replay:
		return errors.New("--replay-kernels counts all passes in one run, and --replay one in each; give one of them")
	case c.ReplayKernels && c.Collectives:
		return errors.New("a collective cannot be replayed without its partners; count it with --collectives --replay")
	case c.Sampled && c.ByLine:
		return errors.New("--by line takes samples already, and makes no timeline; leave out --sampled or the timeline")
	case c.Sampled && c.By == "":
		return errors.New("--sampled goes with --by kernel or --by range; add one, or leave it out for exact totals")
	case c.Sampled && c.Replay:
		return errors.New("--sampled takes one pass, so it does not go with --replay; run it once for each list of events")
	case c.Collectives && c.By == "":
		return errors.New("--collectives goes with --by; totals have them anyway")
	case hasInterval && c.Interval < minInterval:
		return fmt.Errorf("--interval %v: the shortest is %v", c.Interval, minInterval)
	case c.Repeat < 1 || c.Repeat > maxRepeats:
		return fmt.Errorf("--repeat %d: give a number from 1 to %d", c.Repeat, maxRepeats)
	case c.Command == nil && (!hasInterval || c.By != "" || c.Repeat > 1):
		return errors.New("stat needs a command, as in `gopapi stat -- ./app`; " +
			"to count the whole GPU with no command, give --interval and neither --by nor --repeat")
	}
	return checkLaunchFlags(c)
}
