// Command bench measures what gopapi's calls cost, beside the bare vendor calls and any
// libpapi, and prints Go's benchmark format. A wrong count or any other failure ends its job,
// and the command then ends with status 1.
//
// Each job gives one row for each party: gopapi, the bare calls, and the libraries that -libpapi
// names. To make the bare calls, it imports the bindings in native beside papi.
package main

import (
	"flag"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"slices"

	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/native/cupti"
	"github.com/gopapi/gopapi/native/nvperf"
	"github.com/gopapi/gopapi/papi"
)

// The first metric of each list is the one whose count is checked. The sampler cannot count
// warps in one pass with the others, so it counts blocks.
var (
	fourMetrics = []string{
		"sm__warps_launched.sum", "sm__cycles_active.avg", "smsp__inst_executed.sum", "dram__bytes_read.sum",
	}
	fourSampledMetrics = append([]string{"sm__ctas_launched.sum"}, fourMetrics[1:]...)
)

// job is one benchmark. The first result that measure returns is gopapi's.
type job struct {
	name    string
	measure func(bench) []result
}

var gpuJobs = []job{
	{"FirstStart", bench.firstStart},
	{"StartStop", bench.startStop},
	{"Read", bench.read},
	{"Region", bench.region},
	{"DeviceRead", bench.deviceRead},
	{"DeviceReadAtRandom", bench.deviceReadAtRandom},
	{"DeviceIdle", bench.deviceIdle},
	{"DeviceSlowdown", bench.deviceSlowdown},
	{"AutoFirstStart", func(bench) []result { return nil }}, // main measures it before there is a context
	{"AutoStartStop", bench.autoStartStop},
	{"AutoRead", bench.autoRead},
	{"AutoRegion", bench.autoRegion},
	{"AutoIdle", bench.autoIdle},
	{"OpenClose", bench.openClose},
	{"ActivityRead", bench.activityRead},
	{"ActivityLaunch", bench.activityLaunch},
	{"ActivityRegion", bench.activityRegion},
}

func main() {
	log.SetFlags(0)
	only := flag.String("run", "", "measure only the jobs that match this `regexp`")
	child := flag.Bool(firstStartFlag, false, "time one first Start, as a child of the benchmark")
	gopapi := flag.String("gopapi", "", "also measure watch --listen of this `command`, which takes minutes")
	rounds := flag.Int("rounds", 2, "run each program of the Sampled and Window jobs so many `times` under each party")
	verbose := flag.Bool("v", false, "list the kernels of the SampledError jobs")
	var prefixes []string
	const libpapiUsage = "also measure the libpapi installed in this `folder`; may be repeated. GPU jobs need nvcc"
	flag.Func("libpapi", libpapiUsage, func(prefix string) error {
		prefixes = append(prefixes, prefix)
		return nil
	})
	flag.Parse()
	runtime.LockOSThread()
	if *child {
		defer exitIfAnyFailed()
		attempt("FirstStart", func() {
			openGPU()
			timeFirstStart()
		})
		return
	}

	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	defer exitIfAnyFailed()
	fmt.Printf("goos: %s\ngoarch: %s\n", runtime.GOOS, runtime.GOARCH)
	if *gopapi != "" {
		measureWatch(*gopapi, wanted)
	}
	if wanted.MatchString("ListNames") {
		measureJob("ListNames", listNames)
	}
	if wanted.MatchString("CPURegion") {
		measureJob("CPURegion", cpuRegion)
	}
	attempt("the CPU's clients", func() { measureCPUClients(prefixes, wanted) })
	measureSampled(wanted, max(*rounds, 1), *verbose)
	measureExplain(wanted)
	jobs := slices.DeleteFunc(gpuJobs, func(j job) bool { return !wanted.MatchString(j.name) })
	if len(jobs) == 0 {
		return
	}
	// Other processes run before this one has a context. That would slow their passes, and keep auto scope
	// from the sampler.
	early := map[string][]result{}
	if wanted.MatchString("AutoFirstStart") {
		attempt("AutoFirstStart", func() { early["AutoFirstStart"] = firstStarts(autoByDefault) })
	}
	for _, prefix := range prefixes {
		attempt(prefix, func() { measureLibpapi(prefix, wanted, early) })
	}
	attempt("the GPU's jobs", func() {
		b := newBench()
		for _, j := range jobs {
			measureJob(j.name, func() []result { return append(j.measure(b), early[j.name]...) })
		}
	})
}

// bench is what the GPU jobs share. They run one after another, on the main thread, where the context is current.
type bench struct {
	gpu   *workload.GPU
	chip  string
	cupti *cupti.Library
	host  *nvperf.Library
}

// openGPU leaves the context current, with a kernel run.
func openGPU() *workload.GPU {
	gpu := must(workload.OpenGPU(0))
	check(gpu.Driver.CtxPushCurrent(gpu.Context))
	check(gpu.Axpy())
	check(gpu.Wait())
	return gpu
}

func newBench() bench {
	gpu := openGPU()
	cuda := papi.Components()[1]
	check(cuda.Disabled)
	fmt.Printf("gpu: %s\n", cuda.Devices[0].Name)
	for _, library := range cuda.Libraries[:2] {
		fmt.Printf("%s: %s\n", library.Name, library.Version)
	}
	return bench{
		gpu:   gpu,
		chip:  cuda.Devices[0].Chip,
		cupti: must(cupti.Load(cuda.Libraries[1].Path)),
		host:  must(nvperf.Load(cuda.Libraries[2].Path)),
	}
}
