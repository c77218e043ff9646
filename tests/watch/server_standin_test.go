//go:build !gpu

package watch

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

func TestNamesAndUnits(t *testing.T) {
	for names, want := range map[string]map[string]float64{
		"gopapi": {
			"gopapi_gpu_up":                             1,
			"gopapi_gpu_read_errors_total":              0,
			"gopapi_gpu_power_watts":                    100.001,
			"gopapi_gpu_core_clock_hertz":               1.5e9,
			"gopapi_gpu_memory_used_bytes":              20 << 30,
			"gopapi_gpu_utilization_ratio":              0.73,
			"gopapi_gpu_tensor_active_ratio":            0.35,
			"gopapi_gpu_pcie_transmit_bytes_per_second": 50 << 20,
			"gopapi_gpu_processes":                      0,
		},
		"DCGM": {
			"gopapi_gpu_up":                   1,
			"DCGM_FI_DEV_POWER_USAGE":         100.001,
			"DCGM_FI_DEV_SM_CLOCK":            1500,
			"DCGM_FI_DEV_FB_USED":             20 << 10,
			"DCGM_FI_DEV_GPU_UTIL":            73,
			"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE": 0.35,
			"DCGM_FI_PROF_PCIE_RX_BYTES":      51 << 20,
		},
	} {
		scraped := serve(t, twoGPUs(t), "--names", names).scrape(t)
		for name, value := range want {
			assert.Equal(t, []float64{value}, scraped.values(t, name, `gpu="1"`), name)
		}
	}
}

func TestTheLabelsOfDCGM(t *testing.T) {
	host, err := os.Hostname()
	require.NoError(t, err)
	scraped := serve(t, twoGPUs(t, "STANDIN_MIG=1"), "--names", "dcgm").scrape(t)
	for _, label := range []string{
		`gpu="0"`, `UUID="GPU-00000000-`, `pci_bus_id="00000000:3A:00.0"`, `device="nvidia7"`,
		`modelName="Simulated SIM100"`, `Hostname="` + host, `hostname="` + host, `GPU_I_PROFILE="1g.10gb"`,
	} {
		assert.ElementsMatch(t, []float64{0.22, 0.32}, scraped.values(t, "DCGM_FI_PROF_SM_ACTIVE", label), label)
	}
	assert.Equal(t, []float64{0.32}, scraped.values(t, "DCGM_FI_PROF_SM_ACTIVE", `GPU_I_ID="10"`))
}

func TestTheServerIsOnLoopbackAndReadOnly(t *testing.T) {
	s := serve(t, twoGPUs(t))
	assert.Regexp(t, `^127\.0\.0\.1:\d+$`, s.address)
	status, _ := fetch(t, http.MethodPost, "http://"+s.address+"/metrics")
	assert.Equal(t, http.StatusMethodNotAllowed, status)
	status, _ = fetch(t, http.MethodGet, "http://"+s.address+"/debug/pprof/")
	assert.Equal(t, http.StatusNotFound, status)

	second := e2e.Gopapi(t, twoGPUs(t), "watch", "--listen", s.address)
	assert.Equal(t, 2, second.Status)
	assert.Contains(t, second.Stderr, "give --listen another address")
}

func TestAValueThatCannotBeReadIsAbsentAndCounted(t *testing.T) {
	s := serve(t, twoGPUs(t, "STANDIN_FAIL=nvmlDeviceGetClockInfo=999@1"), "--interval", "200ms")
	eventually(t, func(t *assert.CollectT) {
		scraped := s.scrape(t)
		assert.Len(t, scraped.values(t, "gopapi_gpu_power_watts", ""), 2)
		assert.Equal(t, []float64{1.5e9}, scraped.values(t, "gopapi_gpu_core_clock_hertz", ""))
		assert.Greater(t, scraped.values(t, "gopapi_gpu_read_errors_total", `gpu="1"`)[0], 4.0)
	})
	assert.Equal(t, 1, strings.Count(s.log(t), "nvidia 1: core_clock: "), s.log(t))
}

func TestAGPUInTroubleCostsOnlyItsOwnSeries(t *testing.T) {
	for _, trouble := range []string{"hang0", "lost0"} {
		t.Run(trouble, func(t *testing.T) {
			folder := t.TempDir()
			file := filepath.Join(folder, trouble)
			s := serve(t, twoGPUs(t, "STANDIN_TROUBLE="+folder), "--interval", "200ms")
			await := func(up, busy []float64) {
				eventually(t, func(t *assert.CollectT) {
					scraped := s.scrape(t)
					assert.Equal(t, up, scraped.values(t, "gopapi_gpu_up", ""))
					assert.Equal(t, busy, scraped.values(t, "gopapi_gpu_sm_active_ratio", ""))
					assert.Len(t, scraped.values(t, "gopapi_gpu_power_watts", ""), len(busy))
				})
			}
			energy := func(t require.TestingT) float64 {
				values := s.scrape(t).values(t, "gopapi_gpu_energy_joules_total", `gpu="1"`)
				require.Len(t, values, 1)
				return values[0]
			}

			require.NoError(t, os.WriteFile(file, nil, 0o600))
			await([]float64{0, 1}, []float64{0.32})
			assert.Positive(t, s.scrape(t).values(t, "gopapi_gpu_read_errors_total", `gpu="0"`)[0])
			before := energy(t)
			eventually(t, func(t *assert.CollectT) { assert.Greater(t, energy(t), before) })

			require.NoError(t, os.Remove(file))
			await([]float64{1, 1}, []float64{0.22, 0.32})

			// The GPU is left in trouble, to show that SIGTERM works then too.
			require.NoError(t, os.WriteFile(file, nil, 0o600))
			await([]float64{0, 1}, []float64{0.32})
		})
	}
}

func TestAGPUThatIsLostFromTheStartIsNamed(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "lost1"), nil, 0o600))
	table := shown(t, twoGPUs(t, "STANDIN_TROUBLE="+folder), "--count 1")
	assert.Regexp(t, `(?m)^nvidia 0 +73%`, table)
	assert.Regexp(t, `(?m)^nvidia 1( +\?){9}`, table)
	assert.Contains(t, table, "nvidia 1: nvml")
}

// GOMAXPROCS stands for the node's cores. With no limit on their use, 16 take about 7 MB more than 2.
func TestTheServersMemoryHardlyDependsOnTheCores(t *testing.T) {
	residentBytes := func(cores string) float64 {
		s := serve(t, twoGPUs(t, "GOMAXPROCS="+cores))
		for range 1000 {
			s.scrape(t)
		}
		resident := s.scrape(t).values(t, "process_resident_memory_bytes", "")
		require.Len(t, resident, 1)
		return resident[0]
	}
	assert.Less(t, residentBytes("16")-residentBytes("2"), 4e6)
}

func TestOnlyTheCommandDependsOnTheServer(t *testing.T) {
	for goPackage, want := range map[string]bool{"./cmd/gopapi": true, "./papi/...": false, "./cmd/libpapi": false} {
		listed := e2e.Execute(t, []string{"CGO_ENABLED=1"}, "go", "list", "-C", testenv.Root(), "-deps", goPackage)
		assert.Equal(t, want, strings.Contains(listed.Succeeded(t), "prometheus/client_golang"), goPackage)
		assert.Equal(t, want, strings.Contains(listed.Stdout, "\nnet/http\n"), goPackage)
	}
}
