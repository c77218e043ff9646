package stat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/value"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

// In these tests each launch has a power of two as its blocks, so a total shows just which launches were counted.

func TestWindows(t *testing.T) {
	const mixed = "gpu=0 axpy=1 +step daxpy=2 axpy=4 start axpy=8 +inner daxpy=16 - axpy=32 - axpy=64 stop " +
		"+step axpy=128 start axpy=256 -"
	for _, c := range []struct {
		flags, steps string
		blocks       int
	}{
		{"--launch-skip 2 --launch-count 3", mixed, 4 + 8 + 16},
		{"--launch-skip 1 --launch-count 2 --exclude-kernel daxpy", mixed, 4 + 8},
		{"--in-range step", mixed, 2 + 4 + 8 + 16 + 32 + 128 + 256},
		{"--from-start=false", mixed, 8 + 16 + 32 + 64 + 256},
		{"--from-start=false --in-range step --kernel ^axpy --launch-skip 1", mixed, 32 + 256},
		// A launch of a graph is one launch, and its capture is none.
		{"--launch-skip 2 --launch-count 2", "gpu=0 axpy=1 graph=2 axpy=2 daxpy=4 done axpy=8 axpy=16", 2 + 4 + 8},
		// A pushed range is its own thread's.
		{"--in-range a --in-range b", "gpu=0 +a threads=1 axpy=1 +b axpy=2 - done axpy=4 - axpy=8", 2 + 4},
	} {
		run := statOfSteps(t, c.flags+" -e "+metric.Blocks+",cuda:::kernel_threads", c.steps)
		run.Succeeded(t)
		assert.Empty(t, run.Runs[0].Partial, c.flags)
		assert.Equal(t, []int{c.blocks}, run.Counts(t, blocks, ""), c.flags)
		assert.Equal(t, []int{c.blocks * 256}, run.Counts(t, "cuda:::kernel_threads", ""), c.flags)
		assert.Contains(t, notesOf(run), "the GPU's counts cover only", c.flags)
	}
}

// These skip enough launches for libpapi to count most of them in C.
func TestLongSkipsEndAtTheRightLaunch(t *testing.T) {
	const window = " axpy=2 axpy=4 axpy=8"
	for flags, steps := range map[string]string{
		"--launch-skip 2000":                    "times=1000 axpy=1 daxpy=1 copy=1 done",
		"--launch-skip 1000 --kernel ^axpy":     "times=1000 axpy=1 daxpy=1 done",
		"--exclude-kernel daxpy":                "times=1000 daxpy=1 done",
		"--launch-skip 2000 --from-start=false": "axpy=1 times=2 start times=1000 axpy=1 done stop axpy=1 axpy=1 done start",
		"--launch-skip 2003":                    "times=1000 axpy=1 done graph=3 axpy=1 axpy=1 done times=1000 axpy=1 done",
		"--launch-skip 4000":                    "threads=4 times=500 axpy=1 daxpy=1 done done",
		// The launches between two ranges get no number, and nor do those of a thread that is in none.
		"--launch-skip 2000 --in-range a": "times=2 +a times=1000 axpy=1 done - times=50 axpy=1 done done +a",
		"--launch-skip 1000 --in-range a": "+a times=2 threads=2 times=600 axpy=1 done done times=500 axpy=1 done done",
		"--launch-skip 4000 --in-range a": "threads=4 times=50 +a times=20 axpy=1 done - axpy=1 axpy=1 done done +a",
	} {
		run := statOfSteps(t, flags+" --launch-count 2 -e "+metric.Blocks, "gpu=0 "+steps+window)
		assert.Empty(t, run.Succeeded(t)+run.Runs[0].Partial, flags)
		assert.Equal(t, []int{2 + 4}, run.Counts(t, blocks, ""), flags)
	}
}

func TestThreadsShareOneWindow(t *testing.T) {
	run := statOfSteps(t, "--launch-skip 700 --launch-count 50 -e "+metric.Blocks,
		"gpu=0 threads=4 times=500 axpy=3 done done late")
	assert.Empty(t, run.Runs[0].Partial)
	assert.Equal(t, []int{50}, run.Counts(t, "gpu:::kernels", "axpy"))
	assert.Equal(t, []int{50 * 3}, run.Counts(t, blocks, "axpy"))
	assert.Contains(t, notesOf(run), "launches 701 to 750 in each process")
}

func TestSampledBetweenStartAndStop(t *testing.T) {
	run := statOfSteps(t, sampledByKernel+" --from-start=false",
		"gpu=0 axpy=1 sync start axpy=2 daxpy=4 stop axpy=8 sync start axpy=16 stop daxpy=32")
	assert.Empty(t, run.Succeeded(t)+run.Stderr+run.Runs[0].Partial)
	assert.Equal(t, []int{2, 1}, run.Counts(t, "gpu:::kernels", "axpy", "daxpy"))
	assert.Equal(t, []int{2 + 4 + 16}, run.Counts(t, blocks, ""))
}

func TestLaunchDataByKernel(t *testing.T) {
	const grid, block = "cuda:::launch__grid_size", "cuda:::launch__block_size"
	for _, mode := range []string{"", "--sampled"} {
		flags := mode + " --by kernel -e launch__grid_size,launch__block_size"
		const steps = "gpu=0 axpy=3 axpy=5 axpy=3 daxpy=7 daxpy=7"
		run := statOfSteps(t, flags, steps)
		assert.Empty(t, run.Succeeded(t)+run.Stderr, mode)
		assert.Equal(t, []int{256, 256, 256}, run.Counts(t, block, "axpy", "daxpy", ""), mode)
		assert.Equal(t, []int{7}, run.Counts(t, grid, "daxpy"), mode)
		assert.Equal(t, value.Mixed, run.Value(t, "axpy", grid).Status(), mode)
		assert.Equal(t, value.Mixed, run.Value(t, "", grid).Status(), mode)

		run = statOfSteps(t, flags+" --by-size", steps)
		calls := map[int]int64{}
		for path, region := range e2e.ByPath(run.Report) {
			if !region.Outside && region.Members == nil {
				assert.Regexp(t, `^d?axpy \[\d+x\d+x1, \d+x1x\d\]$`, path, mode)
				calls[run.Counts(t, grid, path)[0]] = region.Calls
			}
		}
		assert.Equal(t, map[int]int64{3: 2, 5: 1, 7: 2}, calls, mode)
	}
}

func TestWindowOfAResponseFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "ncu.rsp")
	options := "--nvtx --nvtx-include \"step/\"\n-s 1 --launch-count=2\n--metrics launch__block_size," + metric.Blocks
	require.NoError(t, os.WriteFile(file, []byte(options), 0o600))
	run := statOfSteps(t, "-i "+file, "gpu=0 axpy=1 +step axpy=2 axpy=4 axpy=8 axpy=16 -")
	assert.Equal(t, []int{4 + 8}, run.Counts(t, blocks, "axpy"))
	assert.Equal(t, []int{256}, run.Counts(t, "cuda:::launch__block_size", "axpy"))
}
