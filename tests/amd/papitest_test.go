//go:build !gpu

package amd

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/papi/papitest"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

// Each vendor has a device 0, so a device's number does not say which GPU to lock.
func TestABenchmarkLocksOnlyTheGPUOfItsEvents(t *testing.T) {
	bothVendors := func() []string { return append(e2e.GPUEnvironment(t), rocmEnvironment(t, 1)...) }
	if !testenv.InOwnProcess(t, bothVendors) {
		return
	}
	gpu := openAMD(t, 0)
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)

	result := testing.Benchmark(func(b *testing.B) { papitest.Benchmark(b, gpu.short, amd.Named("SQ_WAVES")...) })
	assert.Equal(t, map[string]float64{"rocp_sdk:::SQ_WAVES/op": amdWaves}, result.Extra)

	locks, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, locks, 1)
	assert.Regexp(t, `^gopapi-GPU-1111\d+\.lock$`, locks[0].Name())
}
