//go:build !gpu

package nvidia

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/papi"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

// The stand-in puts each launch on the next of four instances, and only add hits the cache.
func TestKernelReplayAddsUpRawCounters(t *testing.T) {
	onEachInterface(t, func(t *testing.T, gpu *workload.GPU) {
		replay := openKernelReplay(t, "cuda:::sm__warps_launched.max", metric.HitRate, metric.Throughput)
		sum := replay.NewSum()
		const launches = 300 // They need several sessions of the Profiler API.
		work := func() error { return gpu.Add(workload.Threads/2, 1) }
		for launch := range launches {
			if launch == launches/2 {
				work = gpu.Axpy
			}
			sum.Add(replayed(t, replay, axpyLaunch, work)[0])
		}
		require.NoError(t, replay.Release())
		whole, err := papi.Replay([]string{"cuda:::sm__warps_launched.max", metric.HitRate, metric.Throughput}, func() error {
			adds := e2e.Repeated(launches/2, e2e.Add(gpu, workload.Threads/2))
			return errors.Join(adds(), e2e.Repeated(launches/2, gpu.Axpy)())
		})
		require.NoError(t, err)
		for i, value := range sum.Values() {
			assert.InEpsilon(t, whole[i].Float64(), value.Float64(), 1e-9, i)
		}
	})
}

func TestKernelReplayNeverDropsRangesInSilence(t *testing.T) {
	onEachInterface(t, func(t *testing.T, gpu *workload.GPU) {
		replay := openKernelReplay(t, metric.Warps)
		kernels := replayed(t, replay, axpyLaunch, e2e.Repeated(200, gpu.Axpy))
		assert.Contains(t, kernels[0].Values()[0].Reason(), "more kernels than the 128")
		assert.Equal(t, workload.Warps, e2e.Int(t, replayed(t, replay, axpyLaunch, gpu.Axpy)[0].Values()[0]))
	})
}

func TestKernelReplayWithoutRecords(t *testing.T) {
	onEachInterface(t, func(t *testing.T, gpu *workload.GPU) {
		replay := openKernelReplay(t, metric.Warps, "gpu:::kernels", "cuda:::kernel_threads")
		values := replayed(t, replay, axpyLaunch, gpu.Axpy)[0].Values()
		assert.Equal(t, workload.Warps, e2e.Int(t, values[0]))
		assert.Equal(t, 1, e2e.Int(t, values[1]))
		assert.Contains(t, values[2].Reason(), "no record")
		t.Setenv("STANDIN_FAIL", "cuptiActivityEnable=1@10")
		assert.ErrorContains(t, replay.Begin(graphLaunch), "cuptiActivityEnable")
	}, "STANDIN_FAIL=cuptiActivityEnable=1@3")
}

func TestKernelReplayGoesOnAfterAFailure(t *testing.T) {
	onEachInterface(t, func(t *testing.T, gpu *workload.GPU) {
		replay := openKernelReplay(t, metric.Warps)
		require.NoError(t, errors.Join(replay.Begin(axpyLaunch), gpu.Axpy()))
		t.Setenv("STANDIN_FAIL", "cuCtxSynchronize=700")
		_, err := replay.End(axpyLaunch)
		require.ErrorIs(t, err, papi.ErrLost)
		t.Setenv("STANDIN_FAIL", "")
		assert.Equal(t, workload.Warps, e2e.Int(t, replayed(t, replay, axpyLaunch, gpu.Axpy)[0].Values()[0]))

		_, err = engine.OpenKernelReplay(0, namesOf(t, metric.Warps))
		require.ErrorIs(t, err, papi.ErrConflict)
	})
}

func TestKernelReplayThroughTheHostAPI(t *testing.T) {
	if !e2e.OnGPU(t, "GOPAPI_CUDA_API=host", "STANDIN_NO_PERFWORKS=1", cupti13) {
		return
	}
	gpu := e2e.OpenGPU(t, 0)
	values := replayed(t, openKernelReplay(t, metric.Warps, metric.MultiplyAdds), axpyLaunch, gpu.Axpy)[0].Values()
	assert.Equal(t, workload.Warps, e2e.Int(t, values[0]))
	assert.Equal(t, workload.Threads, e2e.Int(t, values[1]))
}

func TestKernelReplayIsRefusedByTheRangeProfilerOfCUPTI12(t *testing.T) {
	if !e2e.OnGPU(t, "GOPAPI_CUDA_API=range", "STANDIN_CUPTI_VERSION=28") {
		return
	}
	gpu := e2e.OpenGPU(t, 0)
	assertReplayNeedsCUPTI13(t)
	assert.Equal(t, workload.Warps, e2e.CountFirst(t, e2e.NewSet(t, metric.Warps), gpu.Axpy), "other counting works")
}

func TestKernelReplayIsRefusedUnderMPS(t *testing.T) {
	if !e2e.OnGPU(t, "STANDIN_MPS=1") {
		return
	}
	_, err := engine.OpenKernelReplay(0, namesOf(t, "gpu:::kernel_time"))
	assert.ErrorContains(t, err, "MPS")
}
