//go:build !gpu

package cli

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gopapi/gopapi/tests/internal/e2e"
)

func TestTheBenchmarkRuns(t *testing.T) {
	shown := e2e.Execute(t, e2e.GPUEnvironment(t), e2e.Program(t, "tests/bench"), "-run",
		"Start|^Read|Region|AtRandom|OpenClose|Activity|Auto").Succeeded(t)
	assert.Regexp(t, `(?m)^BenchmarkRegion/by=gopapi\t5000\t\d+ ns/op\t[0-9.]+ x-bare$`, shown)
	assert.Contains(t, shown, "BenchmarkDeviceReadAtRandom/by=bare")
	assert.Contains(t, shown, "BenchmarkAutoRead/by=gopapi\t5000\t")
	assert.Contains(t, shown, "BenchmarkActivityLaunch/by=uncounted")
}

func TestTheBenchmarkGoesOnAfterAFailedJob(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "papi")
	run := e2e.Execute(t, e2e.GPUEnvironment(t), e2e.Program(t, "tests/bench"), "-run", "^Read$", "-libpapi", missing)
	assert.Equal(t, 1, run.Status, run.Stderr)
	assert.Contains(t, run.Stdout, "--- FAIL: "+missing)
	assert.Contains(t, run.Stdout, "BenchmarkRead/by=gopapi")
}
