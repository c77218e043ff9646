package papitest

import (
	"testing"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/base/host"
	"github.com/gopapi/gopapi/internal/tool/regression"
)

// endOn ends the test if there is an error. It skips if hardware is missing, unless that is required.
func endOn(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case !regression.IsMissingHardware(err):
		t.Fatalf("papitest: %v", err)
	case host.IsOn("GOPAPI_REQUIRE_HARDWARE"):
		t.Fatalf("papitest: GOPAPI_REQUIRE_HARDWARE is set, but: %v", err)
	default:
		t.Skipf("papitest: %v", err)
	}
}

// UseGPU skips the test if there is no such GPU. Otherwise it keeps other tests off it, also
// those of other packages, until this test ends. Call it before the test's first use of
// the GPU, and after any call of Parallel. Without it, tests take turns only while they measure.
func UseGPU(t testing.TB, device int) {
	t.Helper()
	gpu, err := regression.FindGPU(device, eventtable.CUDA, eventtable.ROCm, eventtable.MUSA)
	endOn(t, err)
	holdGPU(t, gpu.UUID)
}

// holdGPU keeps other tests off a GPU until this test ends.
func holdGPU(t testing.TB, uuid string) {
	t.Helper()
	release, err := acquireGPU(t, uuid)
	endOn(t, err)
	t.Cleanup(release)
}
