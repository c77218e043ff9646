package nvidia

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/papi"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

var (
	axpyLaunch  = component.Use{Kind: component.LaunchKernel, Symbol: "axpy"}
	graphLaunch = component.Use{Kind: component.LaunchGraph}
)

// cupti13 makes the stand-in a release whose Range Profiler API replays kernels.
const cupti13 = "STANDIN_CUPTI_VERSION=130001"

// onEachInterface runs a test with the Profiler API and with the Range Profiler API. With an older CUPTI than 13.0,
// the second must be refused.
func onEachInterface(t *testing.T, test func(*testing.T, *workload.GPU), variables ...string) {
	t.Helper()
	t.Run("profiler", func(t *testing.T) {
		if e2e.OnGPU(t, append(variables, "GOPAPI_CUDA_API=profiler")...) {
			runtime.LockOSThread()
			test(t, e2e.OpenGPU(t, 0))
		}
	})
	t.Run("range", func(t *testing.T) {
		if !e2e.OnGPU(t, append(variables, "GOPAPI_CUDA_API=range", cupti13)...) {
			return
		}
		runtime.LockOSThread()
		gpu := e2e.OpenGPU(t, 0)
		if cuptiVersion(t) < 130000 {
			assertReplayNeedsCUPTI13(t)
			return
		}
		test(t, gpu)
	})
}

// cuptiVersion returns the API version of the CUPTI that gopapi uses.
func cuptiVersion(t *testing.T) (version int) {
	t.Helper()
	library := papi.Components()[1].Libraries[1]
	_, err := fmt.Sscanf(library.Version, "API %d", &version)
	require.NoError(t, err, library)
	return version
}

func assertReplayNeedsCUPTI13(t *testing.T) {
	t.Helper()
	_, err := engine.OpenKernelReplay(0, namesOf(t, metric.Warps))
	require.ErrorIs(t, err, papi.ErrDisabled)
	assert.ErrorContains(t, err, "unset it, or use CUPTI 13.0 or later")
}

func openKernelReplay(t *testing.T, texts ...string) *engine.KernelReplay {
	t.Helper()
	replay, err := engine.OpenKernelReplay(0, namesOf(t, texts...))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, replay.Close()) })
	return replay
}

func namesOf(t *testing.T, texts ...string) (names []eventtable.Name) {
	t.Helper()
	for _, text := range texts {
		name, err := eventtable.Parse(text)
		require.NoError(t, err)
		names = append(names, name)
	}
	return names
}

func replayed(
	t *testing.T, replay *engine.KernelReplay, launch component.Use, work func() error,
) []engine.ReplayedKernel {
	t.Helper()
	require.NoError(t, replay.Begin(launch))
	require.NoError(t, work())
	kernels, err := replay.End(launch)
	require.NoError(t, err)
	return kernels
}

func TestKernelReplayCountsSeveralPassesOfOneLaunch(t *testing.T) {
	onEachInterface(t, func(t *testing.T, gpu *workload.GPU) {
		require.NoError(t, gpu.Axpy()) // This loads the kernel.
		replay := openKernelReplay(t, metric.Warps, metric.MultiplyAdds, metric.Flops32, "gpu:::kernels",
			"cuda:::kernel_threads", "gpu:::kernel_time", "cuda:::gpu__time_duration.sum", "cuda:::no__such.sum")
		assert.Greater(t, replay.Passes(), 1)
		sum := replay.NewSum()
		const launches = 3
		for launch := range launches {
			require.NoError(t, gpu.Axpy()) // It lies outside, and is not counted.
			kernels := replayed(t, replay, axpyLaunch, gpu.Axpy)
			require.Len(t, kernels, 1)
			require.Empty(t, kernels[0].Unpaired)
			assert.Equal(t, workload.Warps, e2e.Int(t, kernels[0].Values()[0]))
			sum.Add(kernels[0])
			if launch == 1 {
				require.NoError(t, replay.Release())
				other := e2e.NewSet(t, metric.Warps)
				assert.Equal(t, workload.Warps, e2e.CountFirst(t, other, gpu.Axpy), "the GPU is free for others")
			}
		}
		values := sum.Values()
		t.Log(replay.Passes(), "passes:", values)
		for i, each := range []int{workload.Warps, workload.Threads, 2 * workload.Threads, 1, workload.Threads} {
			assert.Equal(t, launches*each, e2e.Int(t, values[i]), i)
		}
		assert.EqualValues(t, sum.Time, e2e.Int(t, values[5]))
		assert.EqualValues(t, sum.Time, e2e.Int(t, values[6]))
		assert.Contains(t, values[7].Reason(), "no__such")
	})
}

// Nothing has prepared this graph.
func TestKernelReplayTracesTheKernelsOfAGraph(t *testing.T) {
	onEachInterface(t, func(t *testing.T, gpu *workload.GPU) {
		capture := func(captured *workload.GPU) error {
			return errors.Join(captured.Axpy(), captured.Add(500, 1), captured.Axpy())
		}
		require.NoError(t, gpu.WithGraph(capture, func(graph func() error) error {
			replay := openKernelReplay(t, metric.Warps, "cuda:::kernel_threads")
			for range 2 {
				var symbols []string
				for _, kernel := range replayed(t, replay, graphLaunch, graph) {
					values := kernel.Values()
					symbols = append(symbols, kernel.Symbol)
					assert.Contains(t, values[0].Reason(), "ran in a graph")
					assert.Positive(t, e2e.Int(t, values[1]))
					assert.Positive(t, kernel.Time)
				}
				assert.Equal(t, []string{"axpy", "add", "axpy"}, symbols)
				assert.Equal(t, workload.Warps, e2e.Int(t, replayed(t, replay, axpyLaunch, gpu.Axpy)[0].Values()[0]))
			}
			return replay.Release()
		}))
	})
}
