//go:build !gpu

package libpapi

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

func TestGuestAmongThreads(t *testing.T) {
	host := buildHost(t, "threads")
	host.expect(t, ending{}, "small", "small stack", "coroutines", "masks")
	host.expect(t, ending{}, "", "cancellation", "late cancellation", "short threads", "destructors", "changing user",
		"crowd")
}

func TestGuestUnderSanitizers(t *testing.T) {
	for _, sanitizer := range []string{"address", "thread"} {
		t.Run(sanitizer, func(t *testing.T) {
			buildHost(t, "threads", "-fsanitize="+sanitizer).expect(t, ending{}, "small", "masks")
		})
	}
}

func TestGuestInASandbox(t *testing.T) {
	buildHost(t, "sandboxes").expect(t, ending{stdout: "finished\n"}, "", "few calls", "no files")
}

func TestGuestOfAProfiler(t *testing.T) {
	buildHost(t, "profiler").expect(t, ending{}, "", "threads", "memory", "masks")
}

func TestGuestAmongSignalHandlers(t *testing.T) {
	host := buildHost(t, "signals")
	host.expect(t, ending{}, "", "read in handler", "alternate stack", "deep handler", "longjmp", "children")
	host.expect(t, ending{}, "region", "closed pipe")
	host.expect(t, ending{stdout: "going to write\n", signal: syscall.SIGPIPE}, "", "own closed pipe")
}

func TestGuestOfAHostThatMayWriteNoFile(t *testing.T) {
	ended := buildHost(t, "signals").start(t, "no file size").wait(t)
	assert.Equal(t, ending{stderr: ended.stderr}, ended)
	assert.Regexp(t, "^gopapi: .*`ulimit -f` allows 0", ended.stderr)
}

func TestGuestThatIsStuckCanBeEnded(t *testing.T) {
	host := buildHost(t, "stuck")
	stuck := func(t *testing.T, host hostProgram, habit string) *runningHost {
		t.Helper()
		t.Parallel() // they only wait
		run := host.start(t, habit)
		run.awaitLine(t, "stuck")
		return run
	}
	for _, habit := range []string{"read", "add", "crowd"} {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGALRM} {
			t.Run(habit+" "+signal.String(), func(t *testing.T) {
				run := stuck(t, host, habit)
				run.signal(t, signal)
				assert.Equal(t, ending{signal: signal}, run.wait(t))
			})
		}
	}
	counted := host.underStat(t, metric.Warps)
	t.Run("in a callback", func(t *testing.T) {
		run := stuck(t, counted, "callback")
		run.signal(t, syscall.SIGTERM)
		assert.Equal(t, 128+int(syscall.SIGTERM), run.wait(t).status)
	})
	t.Run("by another thread", func(t *testing.T) {
		assert.Equal(t, ending{signal: syscall.SIGTERM}, stuck(t, host, "pthread_kill").wait(t))
	})
	t.Run("not if the host blocks the signal", func(t *testing.T) {
		assert.Equal(t, ending{}, stuck(t, host, "blocking").wait(t))
	})
	t.Run("by a handler that exits", func(t *testing.T) {
		run := stuck(t, host, "exiting handler")
		run.signal(t, syscall.SIGTERM)
		assert.Equal(t, ending{status: 100 + int(syscall.SIGTERM)}, run.wait(t))
	})
	t.Run("by asking twice if the handler returns", func(t *testing.T) {
		run := stuck(t, host, "noting handler")
		run.signal(t, syscall.SIGTERM)
		run.awaitLine(t, "noted SIGTERM")
		// A signal that comes too soon counts as the same request, and is noted again.
		for answered := true; answered; {
			time.Sleep(time.Second)
			run.signal(t, syscall.SIGTERM)
			_, err := run.stdout.ReadString('\n')
			answered = err == nil
		}
		assert.Equal(t, ending{signal: syscall.SIGTERM}, run.wait(t))
	})
	t.Run("by Ctrl-C twice at a terminal", func(t *testing.T) {
		run := stuck(t, host, "terminal")
		run.awaitLine(t, "noted SIGINT")
		ended := run.wait(t)
		assert.Equal(t, ending{stdout: ended.stdout}, ended)
	})
	t.Run("not by the interrupts of a notebook", func(t *testing.T) {
		run := stuck(t, host, "noting handler")
		for range 4 {
			run.signal(t, syscall.SIGINT)
			run.awaitLine(t, "noted SIGINT")
			time.Sleep(time.Second)
		}
		run.signal(t, syscall.SIGALRM)
		assert.Equal(t, ending{signal: syscall.SIGALRM}, run.wait(t))
	})
}

func TestGuestAmongDescriptors(t *testing.T) {
	host := buildHost(t, "descriptors")
	host.expect(t, ending{}, "after", "closing all")
	host.expect(t, ending{}, "", "no standard streams", "none left", "exec")
}

// Package net needs the runtime's epoll descriptor, which libpapi is built without. The text tables would only
// make the library larger.
func TestGuestDoesWithoutPackageNetAndTextTables(t *testing.T) {
	listed := e2e.Execute(t, []string{"CGO_ENABLED=1"}, "go", "list", "-C", testenv.Root(), "-deps", "./cmd/libpapi")
	packages := strings.Fields(listed.Succeeded(t))
	assert.Contains(t, packages, "os")
	assert.NotContains(t, packages, "net")
	for _, tables := range []string{"readable", "breakdown"} {
		assert.NotContains(t, packages, "github.com/gopapi/gopapi/internal/results/"+tables)
	}
}

func TestGuestWithinLimits(t *testing.T) {
	host := buildHost(t, "limits")
	host.expect(t, ending{}, "", "address space", "data", "large call", "open files")
	host.expect(t, ending{}, "crowded", "no more threads")
	host.expect(t, ending{}, "plain", "large stacks", "small stacks")
	host.expect(t, ending{}, "before", "address space lowered", "data lowered", "address space used up")
	t.Run("threads", func(t *testing.T) {
		if os.Getuid() != 0 {
			testenv.Missing(t, "only root can become a user who has no other threads")
		}
		assert.Equal(t, ending{}, host.start(t, "threads").wait(t))
	})
}

func TestGuestIgnoresTheVariablesOfTheGoRuntime(t *testing.T) {
	host := buildHost(t, "limits")
	host.variables = append(host.variables, "GODEBUG=gctrace=1,inittrace=1,cgocheck=2", "GOMEMLIMIT=lots",
		"GOMAXPROCS=900", "GOGC=1", "GOTRACEBACK=crash")
	host.expect(t, ending{stdout: "lots 900\n"}, "plain", "variables")
}

func TestGuestCountsInForkedChildren(t *testing.T) {
	host := buildHost(t, "forks")
	host.expect(t, ending{}, "", "again", "inherits", "generations", "threads", "sampling")

	run := host.start(t, "regions")
	require.Equal(t, ending{}, run.wait(t))
	files, err := filepath.Glob(filepath.Join(run.Dir, "papi_hl_output", "*"))
	require.NoError(t, err)
	calls := map[string]int64{}
	for _, file := range files {
		for path, region := range e2e.ByPath(run.readReport(t, "papi_hl_output/"+filepath.Base(file))) {
			calls[path] += region.Calls
		}
	}
	assert.Equal(t, map[string]int64{"parent": 200, "child": 100}, calls)
}

func TestGuestLetsTheHostEnd(t *testing.T) {
	host := buildHost(t, "exits")
	host.expect(t, ending{stdout: "the last thread has finished\n"}, "work", "main ends first",
		"main ends before any call", "last thread blocks signals", "last thread is in a call", "vendor thread is left")
	host.expect(t, ending{}, "work", "exit during calls", "exit in handler", "exit handlers", "first call at exit",
		"_exit", "quick_exit", "children", "daemon first")
	host.expect(t, ending{stdout: "the daemon goes on\n"}, "", "daemon later")

	run := host.underStat(t, "gpu:::kernels").start(t, "launch and end main")
	assert.Zero(t, run.wait(t).status)
	counted := e2e.StatRun{Report: run.readReport(t, "counts.json")}
	assert.Empty(t, counted.Runs[0].Partial)
	assert.Equal(t, []int{1}, counted.Counts(t, "gpu:::kernels", ""))
}

func TestGuestOutlivesDlclose(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plugins")
	prefix := e2e.Installed(t)
	testenv.Run(t, "cc", "-Wall", "-Werror", "-pthread", "-o", path, e2e.Source(t, "tests/testdata/hosts/plugins.c"),
		"-I"+prefix+"/include", "-ldl")
	host := hostProgram{[]string{path}, []string{"PAPI_EVENTS=" + metric.PageFaults}}
	host.expect(t, ending{}, "work", prefix+"/lib/libpapi.so")
}

func TestGuestLeavesTheHostsSignalsAndForksAlone(t *testing.T) {
	guest := e2e.Client(t, "guest")
	t.Chdir(t.TempDir())
	for _, habit := range []string{
		"late handlers", "early handlers", "callbacks", "sigwait", "traps", "fork", "loading",
	} {
		result := e2e.Execute(t, e2e.WithKernels(t), guest, habit)
		assert.Equal(t, e2e.Outcome{}, result, habit)
	}
}

func TestGuestLetsASignalEndTheHost(t *testing.T) {
	guest := e2e.Client(t, "guest")
	t.Chdir(t.TempDir())
	for _, habit := range []string{"interrupt", "crash"} {
		outcome := e2e.Execute(t, e2e.GPUEnvironment(t), guest, habit)
		assert.Equal(t, e2e.Outcome{Status: -1}, outcome, "%s ends it by the signal, in silence", habit)
	}
}
