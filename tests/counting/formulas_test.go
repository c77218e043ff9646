package counting

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/papi"
	"github.com/gopapi/gopapi/papi/papitest"
	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

func TestAPresetWorksLikeANativeEvent(t *testing.T) {
	if !e2e.OnGPU(t) {
		return
	}
	gpu := e2e.OpenGPU(t, 0)
	set := e2e.NewSet(t, metric.Flops32, "gpu:::flops_fp64", metric.MultiplyAdds, "cuda:::metric:flop_count_dp")
	assert.Equal(t, "gpu:::flops_fp32:device=0", set.Names()[0])
	counts := e2e.Count(t, set, gpu.Axpy, gpu.Daxpy, gpu.ShortChain)
	const threads = workload.Threads
	assert.Equal(t, []int{(2 + workload.ShortChainLength) * threads, 2 * threads, threads, 2 * threads}, counts)

	stored, err := set.Report()
	require.NoError(t, err)
	assert.Equal(t, report.Event{
		Name:    "gpu:::flops_fp32:device=0",
		Unit:    "operations",
		Merge:   "sum",
		Formula: "$5 + $6 + 2 * $3",
	}, stored.Events[0])
	assert.True(t, stored.Events[4].Operand)
	assert.Equal(t, workload.ShortChainLength*workload.Threads, e2e.Int(t, stored.Runs[0].Total.Values[4].Value))

	require.NoError(t, set.Remove(metric.MultiplyAdds, "cuda:::flop_count_dp"))
	require.NoError(t, set.Start())
	sums := make([]papi.Value, 2)
	for range 2 {
		require.NoError(t, gpu.Axpy())
		require.NoError(t, set.Accum(sums))
	}
	assert.Equal(t, []int{4 * workload.Threads, 0}, e2e.Ints(t, sums))
}

func TestFormulasAreEvaluatedOnTotals(t *testing.T) {
	const perKernel = `version: 1
events:
  gpu:::per_kernel: gpu:::warps / kernels
  gpu:::per_block: gpu:::warps / sm__ctas_launched.sum
`
	if !e2e.OnGPU(t, e2e.FormulaFile(t, perKernel)) {
		return
	}
	gpu := e2e.OpenGPU(t, 0)
	set := e2e.NewSet(t, "gpu:::per_kernel", "gpu:::per_block")
	require.NoError(t, set.Start())
	assert.Contains(t, e2e.Read(t, set)[0].Reason(), "divides by zero")
	require.NoError(t, gpu.Add(128, 1))
	assert.Equal(t, []int{4, 4}, e2e.Ints(t, e2e.Read(t, set)))
	require.NoError(t, gpu.Add(3*128, 1))
	assert.ErrorIs(t, set.Accum(make([]papi.Value, 2)), papi.ErrInvalid)
	assert.Equal(t, []int{8, 4}, e2e.Ints(t, e2e.Stop(t, set)))
	require.NoError(t, set.Close())

	recorder := e2e.NewRecorder(t, papi.RecorderConfig{Spread: true, PerCall: true}, "gpu:::per_kernel")
	values := make([]papi.Value, 1)
	for _, blocks := range []int{1, 5} {
		call := recorder.Begin("step")
		e2e.Within(t, call, e2e.Add(gpu, 128*blocks))
		require.NoError(t, call.Read(values))
		assert.Equal(t, 4*blocks, e2e.Int(t, values[0]))
	}
	step := e2e.RegionsOf(t, recorder)["step"]
	perCall := step.Spread.Values[0]
	assert.Equal(t, []int{12, 4, 20},
		e2e.Ints(t, []papi.Value{step.Inclusive.Values[0].Value, perCall.Min.Value, perCall.Max.Value}))
}

func TestAFormulaOfSeveralPasses(t *testing.T) {
	if !e2e.OnGPU(t) {
		return
	}
	_, err := papi.NewEventSet(metric.Intensity)
	require.ErrorIs(t, err, papi.ErrMultiPass)
	assert.ErrorContains(t, err, metric.Intensity)
	require.NoError(t, e2e.OpenGPU(t, 0).WithSweep(workload.SweepThreads, func(launch func() error) error {
		events := []string{metric.Intensity, "gpu:::dram_bytes_read", "gpu:::flop_rate_fp32", "gpu:::gpu_time"}
		values, err := papi.ReplayConfig{FlushCache: true}.Replay(events, launch)
		require.NoError(t, err)
		assert.InEpsilon(t, 2.0/12, values[0].Float64(), 0.1, "some writes stay in the cache")
		assert.InEpsilon(t, 8*workload.SweepThreads, values[1].Float64(), 0.02)
		assert.InEpsilon(t, 2e9*workload.SweepThreads/values[3].Float64(), values[2].Float64(), 1e-9)

		recorder := e2e.NewRecorder(t, papi.RecorderConfig{Multiplex: true}, metric.Intensity,
			"gpu:::dram_bytes_written")
		const calls = 60 // the last writes before each change of event group stay in the cache
		for range calls {
			e2e.Within(t, recorder.Begin("sweep"), launch)
		}
		sweep := e2e.RegionsOf(t, recorder)["sweep"].Inclusive
		assert.True(t, sweep.Values[0].Estimated())
		assert.InEpsilon(t, 2.0/12, sweep.Values[0].Float64(), 0.02)
		assert.InEpsilon(t, calls*4*workload.SweepThreads, sweep.Values[1].Float64(), 0.02)
		return recorder.Close()
	}))
}

func TestGroupsStandForTheirEvents(t *testing.T) {
	if !e2e.OnGPU(t) {
		return
	}
	set := e2e.NewSet(t, "gpu:::copies", "Transfers:device=0", "gpu:::transfers")
	assert.Len(t, set.Names(), 6)
	require.NoError(t, set.Remove("transfers"))
	assert.Zero(t, set.Len())

	names, leftOut, err := papi.Expand([]string{"flops", "tensor_ops", "gpu:::occupancy"})
	require.NoError(t, err)
	assert.Equal(t, "gpu:::flops_fp64:device=0", names[0])
	assert.Equal(t, []string{"tensor_ops", "gpu:::occupancy"}, names[len(names)-2:])
	assert.Len(t, names, 5-len(leftOut))

	_, err = papi.Describe("flops")
	assert.ErrorContains(t, err, "is a group")
	_, err = papi.NewEventSet("cuda:::flops_fp64")
	assert.ErrorContains(t, err, "did you mean gpu:::flops_fp64")
	_, err = papi.NewEventSet("gpu:::tensor_ops_fp32")
	assert.ErrorContains(t, err, "tensor cores take FP32 as TF32")
	_, err = papi.NewEventSet("gpu:::kernels:device=99")
	assert.ErrorIs(t, err, papi.ErrNoEvent)
}

func TestAPresetInDeviceScope(t *testing.T) {
	if !e2e.OnGPU(t) {
		return
	}
	gpu := e2e.OpenGPU(t, 0)
	inContext := e2e.Measure(t, e2e.NewSet(t, "gpu:::instructions"), gpu.Axpy)
	values := e2e.Measure(t, e2e.NewSet(t, "gpu:::instructions"+metric.InDevice), e2e.Finished(gpu, gpu.Axpy))
	assert.Equal(t, inContext, values)
	_, err := papi.NewEventSet(metric.Flops32 + metric.InDevice)
	assert.ErrorContains(t, err, "cannot be counted in device scope")
}

func TestPresetsInARegressionTest(t *testing.T) {
	if e2e.OnGPU(t) {
		measured := papitest.Config{Runs: 2}.Measure(t, e2e.OpenGPU(t, 0).Axpy, "flops", "gpu:::kernels")
		measured.Equal(metric.Flops32, 2*workload.Threads)
	}
}

func TestPresetsOfActivityOnEveryVendor(t *testing.T) {
	e2e.OnEachVendor(t, func(t *testing.T, v e2e.Vendor) {
		gpu := v.Open(t, 0)
		assert.Equal(t, []int{2}, e2e.Count(t, e2e.NewSet(t, "gpu:::kernels"), gpu.Axpy, gpu.Axpy))
	})
}

func TestAFormulaAsksForQueueTimesInTime(t *testing.T) {
	if e2e.OnGPU(t, e2e.FormulaFile(t, "version: 1\nevents:\n  gpu:::latency: kernel_queue_time / kernels\n")) {
		set := e2e.NewSet(t, "gpu:::kernels", "gpu:::latency")
		assert.Positive(t, e2e.Measure(t, set, e2e.OpenGPU(t, 0).Axpy)[1].Float64())
	}
}

const usersFormulas = `version: 1
events:
  twice: 2 * perf::PAGE-FAULTS
  wrong: perf::PAGE-FAULT
  gpu:::slowed: gpu:::flops_fp32 / kernel_time
`

func TestCommandsTakeAUsersFormulasOnTheCPU(t *testing.T) {
	path := strings.TrimPrefix(e2e.FormulaFile(t, usersFormulas), "GOPAPI_FORMULAS=")
	shown := e2e.Gopapi(t, nil, "--formulas", path, "avail", "-e", "twice").Succeeded(t)
	assert.Regexp(t, `formula +2 \* perf::PAGE-FAULTS`, shown)
	missing := e2e.Gopapi(t, nil, "plan", "--formulas", filepath.Dir(path)+"/none", "twice")
	assert.Contains(t, missing.Stderr, "no such file")
	assert.Contains(t, e2e.Gopapi(t, nil, "avail", "--groups").Succeeded(t), "gpu:::peak_dram_bandwidth")
	assert.Contains(t, e2e.Gopapi(t, nil, "avail", "--groups", "flops").Stderr, "lists every group")
}

func TestAUsersFormulasOnTheCPU(t *testing.T) {
	if !e2e.OnGPU(t, e2e.FormulaFile(t, usersFormulas)) {
		return
	}
	touchPages := e2e.Doing(func() { _ = slices.Repeat([]byte{1}, 1<<24) })
	counts := e2e.Count(t, e2e.NewSet(t, "twice", metric.PageFaults), touchPages)
	assert.Positive(t, counts[1])
	assert.Equal(t, 2*counts[1], counts[0])

	_, err := papi.NewEventSet("wrong")
	assert.Regexp(t, `formulas.yaml:4: perf::wrong: .*did you mean perf::PAGE-FAULTS`, err.Error())
	_, err = papi.NewEventSet("gpu:::slowed")
	assert.ErrorContains(t, err, "use gpu:::gpu_time")
}
