// Command gopapi lists GPU and CPU events, plans how to count them, checks that counting works, counts
// programs, explains their slow kernels, watches a node's GPUs, and shows and compares stored results.
// The exit status is 0 if all is well, 1 if a check or a comparison failed, and 2 if the job could not be
// done. stat and explain pass on the status of the program that they ran.
//
// It turns flags into calls and results into text, and has no counting logic. So it may import papi,
// report, eventtable and packages under internal, but neither native nor the components.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gopapi/gopapi/internal/tool/stat"
	"github.com/gopapi/gopapi/papi"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// errCheckFailed gives exit status 1.
var errCheckFailed = errors.New("a check failed")

func rootCommand(out *output) *cobra.Command {
	root := &cobra.Command{
		Use:   "gopapi",
		Short: "GPU and CPU performance counters, in the manner of PAPI",
		Long: `gopapi reads the performance counters of GPUs and CPUs. It counts an unchanged program, says why its kernels
are slow, and compares results between versions.

Exit status: 0 success, 1 a check or a comparison failed, 2 an error.
stat and explain pass on the status of the program that they ran.`,
		Example: `  gopapi check                                 # see that counting works on this machine
  gopapi stat --by kernel --sampled -- ./app   # count each kernel, at full speed
  gopapi explain -- ./app                      # learn why the kernels are slow
  gopapi avail bank conflict                   # find an event`,
		SuggestionsMinimumDistance: 2,

		SilenceErrors: true, SilenceUsage: true,
	}
	addVersionFlag(root)
	formulas := root.PersistentFlags().StringArray("formulas", nil, "load your own formulas and groups from a YAML `FILE`")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if err := addFormulas(*formulas); err != nil {
			return err
		}
		return papi.Init()
	}
	root.AddCommand(checkCommand(out), componentsCommand(out), availCommand(out), planCommand(out),
		statCommand(out), explainCommand(out), watchCommand(out), reportCommand(out), diffCommand(out))
	root.SetFlagErrorFunc(flagError)
	return root
}

// run is the whole command, and returns its exit status.
func run(args []string, stdout, stderr io.Writer) int {
	out := outputTo(stdout, stderr)
	root := rootCommand(out)
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetOut(out)
	root.SetErr(stderr)

	err := checkCommandName(root, args)
	if err == nil {
		err = root.Execute()
	}
	if flushErr := out.Flush(); flushErr != nil {
		err = fmt.Errorf("writing the result: %w", flushErr)
	}
	if err == nil {
		return 0
	}
	if status, passed := errors.AsType[commandStatus](err); passed {
		return int(status)
	}
	out.remark("%v", err)
	if failure, ok := errors.AsType[stat.StartError](err); ok {
		return failure.Status
	}
	if errors.Is(err, errCheckFailed) || errors.Is(err, errRegressed) {
		return 1
	}
	return 2
}
