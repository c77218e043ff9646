package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gopapi/gopapi/internal/backend/rawrecords"
	"github.com/gopapi/gopapi/internal/base/textfile"
	"github.com/gopapi/gopapi/internal/base/version"
	"github.com/gopapi/gopapi/internal/tool/selfcheck"
	"github.com/gopapi/gopapi/papi"
)

func checkCommand(out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Check that counting works, on work of known size",
		Long: `Runs work of known size on the CPU and on every GPU, and prints each count beside the expected value.
A device that is missing or cannot be used is skipped, with the reason. The exit status is 1 if a count is wrong.

An NVIDIA GPU must count exactly, both in a new profiler session and in a reused one. A Moore Threads GPU must
report memsets and copies of odd sizes. An AMD GPU may refuse a check with a reason, but may give no wrong number.`,
		Example: `  gopapi check
  gopapi check --require cuda                # fail if no NVIDIA GPU can be checked, as in CI
  gopapi check --format json > check.json    # for a bug report; it describes the machine too`,
		SuggestFor: []string{"test", "doctor"},
		Args:       noArguments,
	}
	command.AddCommand(checkWorkCommand(out))
	format := formatFlag(command, "csv")
	required := command.Flags().StringSlice("require", nil,
		"fail unless every device of a `COMPONENT` is checked: cuda, rocp_sdk, musa or perf_event")
	dumpFile := command.Flags().String("dump-records", "",
		"write the raw activity records of a Moore Threads GPU to `FILE`, for a bug report")
	command.RunE = func(*cobra.Command, []string) error {
		if err := checkRequired(*required); err != nil {
			return err
		}
		progress := out.startProgress("checks done")
		var devices []selfcheck.Device
		var components []papi.Component
		records := rawrecords.During(func() {
			components = papi.Components()
			devices = selfcheck.Run(components, progress.step)
		})
		progress.end()
		verdict := verdictOn(devices, *required)
		if *dumpFile != "" {
			if len(records) == 0 {
				out.remark("no GPU has delivered records, so %s is empty", *dumpFile)
			}
			verdict = errors.Join(verdict, textfile.Write(*dumpFile, records))
		}
		switch format.name {
		case "json":
			if err := out.json(describeChecks(verdict == nil, devices, components)); err != nil {
				return err
			}
		case "csv":
			writeChecksCSV(out, devices)
		default:
			writeChecks(out, devices)
		}
		return verdict
	}
	return command
}

// checkWorkCommand is the hidden command that a check runs where it needs a process of its own.
func checkWorkCommand(out *output) *cobra.Command {
	return &cobra.Command{
		Use: "work TASK DEVICE", Hidden: true, Args: cobra.ExactArgs(2),
		// This takes the place of the root's hook, whose papi.Init would register with AMD's SDK.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(_ *cobra.Command, args []string) error {
			device, err := strconv.Atoi(args[1])
			if err != nil {
				return err
			}
			return selfcheck.Work(args[0], device, out)
		},
	}
}

// describeChecks puts beside the results what is needed to understand them on another machine.
func describeChecks(ok bool, devices []selfcheck.Device, components []papi.Component) map[string]any {
	var described []componentJSON
	for _, c := range components {
		described = append(described, describeComponent(c))
	}
	result := map[string]any{"ok": ok, "devices": devices, "components": described, "version": version.Number()}
	if commit := version.Commit(); commit != "" {
		result["commit"] = commit
	}
	if survey := selfcheck.SurveyAMD(); survey != nil {
		result["amd"] = survey
	}
	return result
}

func titleOf(d selfcheck.Device) string { return strings.TrimSpace(d.Component + " " + d.Name) }

// verdictOn returns errCheckFailed for a wrong count. It returns another error if a check broke, or if
// a device of a required component was skipped.
func verdictOn(devices []selfcheck.Device, required []string) error {
	for _, d := range devices {
		if d.Status == selfcheck.Failed {
			return fmt.Errorf("%w on %s: %s", errCheckFailed, titleOf(d), d.Reason)
		}
	}
	for _, d := range devices {
		isRequired := slices.ContainsFunc(required, func(name string) bool {
			return strings.EqualFold(name, d.Component)
		})
		if d.Status == selfcheck.Broken || d.Status == selfcheck.Skipped && isRequired {
			return fmt.Errorf("%s was not checked: %s", titleOf(d), d.Reason)
		}
	}
	return nil
}

// checkRequired refuses a value of --require that names no component with a check.
func checkRequired(required []string) error {
	components := selfcheck.Components()
	for _, name := range required {
		if !slices.Contains(components, strings.ToLower(name)) {
			return fmt.Errorf("--require %q: the components are %s", name, strings.Join(components, ", "))
		}
	}
	return nil
}

func writeChecks(out *output, devices []selfcheck.Device) {
	for _, d := range devices {
		out.line("%s: %s", titleOf(d), d.Status)
		if d.Reason != "" {
			out.line("  %s", d.Reason)
		}
		if len(d.Results) == 0 {
			continue
		}
		rows := [][]string{{"", "counted", "expected", "", "event"}}
		for _, r := range d.Results {
			expected, mark := strconv.FormatInt(r.Expected, 10), "ok"
			if r.Min != r.Max {
				expected = fmt.Sprintf("%d to %d", r.Min, r.Max)
			}
			if !r.OK {
				mark = "WRONG"
			} else if r.Refused {
				mark = "refused"
			}
			rows = append(rows, []string{r.Name, r.Counted.String(), expected, mark, r.Event})
		}
		out.table("  ", rows)
		for _, r := range d.Results {
			if r.Refused {
				out.line("  %s: %s", r.Name, r.Reason)
			}
		}
	}
}

func writeChecksCSV(out *output, devices []selfcheck.Device) {
	out.csv("component", "device", "check", "event", "counted", "expected", "min", "max", "ok")
	for _, d := range devices {
		if d.Status == selfcheck.Skipped {
			out.remark("%s was skipped: %s", titleOf(d), d.Reason)
		}
		for _, r := range d.Results {
			out.csv(d.Component, d.Name, r.Name, r.Event, r.Counted.String(),
				fmt.Sprint(r.Expected), fmt.Sprint(r.Min), fmt.Sprint(r.Max), fmt.Sprint(r.OK))
		}
	}
}
