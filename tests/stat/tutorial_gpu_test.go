//go:build gpu

package stat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/manual"
)

// tutorialSteps says what must come of each block of commands in docs/tutorial.md, in the page's order.
var tutorialSteps = []struct {
	command string // a part of the block's text
	status  int
	prints  string // a pattern that the output must match
	lacks   string
}{
	{command: "gopapi check", prints: `cuda device 0 .*: passed`},
	{command: "-o causes"},
	{command: "--sampled", prints: `(?m)^uncoalesced .* 100 `},
	{command: "explain -- ./causes slow", prints: `(?m)^uncoalesced\n(  .*\n)+  Uncoalesced.*\n(  .*\n)+ +causes.cu:25,`},
	{command: "explain -- ./causes cured", prints: `(?m)^coalesced\n(  .*\n)+  At the DRAM roof`, lacks: "Uncoalesced"},
	{command: "-o base.json"},
	{command: "base.json new.json", prints: `\d+ same`, lacks: "regressed"},
	{command: "-o worse.json"},
	{command: "base.json worse.json", status: 1, prints: `(?m)^regressed +coalesced +gpu:::kernel_time`},
}

// The test logs all output, so that the page can be renewed from one run.
func TestTheTutorial(t *testing.T) {
	var commands []manual.Command
	for _, block := range manual.Read(t, e2e.Source(t, "docs/tutorial.md")).Blocks {
		commands = append(commands, block.Commands()...)
	}
	require.Len(t, commands, len(tutorialSteps))

	source, err := os.ReadFile(e2e.Source(t, "tests/testdata/causes.cu"))
	require.NoError(t, err)
	path := "PATH=" + filepath.Dir(e2e.InstalledGopapi(t)) + ":" + os.Getenv("PATH")
	variables := append(e2e.GPUEnvironment(t), path)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("causes.cu", source, 0o600))

	for i, step := range tutorialSteps {
		line := strings.TrimSpace(commands[i].Line)
		require.Contains(t, line, step.command)
		outcome := e2e.Execute(t, variables, "bash", "-ec", "exec 2>&1\n"+line)
		t.Logf("\n$ %s\n%s", line, outcome.Stdout)
		assert.Equal(t, step.status, outcome.Status, line)
		assert.Regexp(t, step.prints, outcome.Stdout, line)
		if step.lacks != "" {
			assert.NotContains(t, outcome.Stdout, step.lacks, line)
		}
	}
}
