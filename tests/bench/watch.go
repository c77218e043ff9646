package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gopapi/gopapi/internal/backend/management"
)

const (
	watchIdleTime = time.Minute
	// The first scrapes grow Go's heap to its working size.
	warmUpScrapes, scrapes = 2000, 100_000
)

// measureWatch measures `gopapi watch --listen` at one sample a second.
func measureWatch(gopapi string, wanted *regexp.Regexp) {
	if wanted.MatchString("WatchIdle") {
		measureJob("WatchIdle", func() []result { return withWatchServer(gopapi, watchIdle) })
	}
	if wanted.MatchString("WatchScrape") {
		measureJob("WatchScrape", func() []result { return withWatchServer(gopapi, watchScrape) })
	}
}

func withWatchServer(gopapi string, measure func(server procfs.Proc, url string) result) []result {
	command := exec.Command(gopapi, "watch", "--listen", "0")
	// A benchmark that is killed must not leave the server behind.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	remarks := bufio.NewReader(must(command.StderrPipe()))
	check(command.Start())
	defer func() { _ = command.Process.Kill() }() // It has ended already unless a check has failed.
	firstRemark := must(remarks.ReadString('\n'))
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(firstRemark)
	if url == "" {
		failf("%s", firstRemark)
	}
	r := measure(must(procfs.NewProc(command.Process.Pid)), url)
	check(command.Process.Signal(syscall.SIGTERM))
	check(command.Wait())
	return []result{r}
}

// watchIdle gives the CPU time of a sample, and the share of a core, with no scrapes.
func watchIdle(server procfs.Proc, _ string) result {
	const samples = watchIdleTime / time.Second
	before := busyTime(server)
	time.Sleep(watchIdleTime)
	busy := busyTime(server) - before
	return result{
		by: "gopapi", times: []time.Duration{busy / samples}, calls: int(samples),
		extra: fmt.Sprintf("\t%.3f core-%%", 100*busy.Seconds()/watchIdleTime.Seconds()),
	}
}

// watchScrape gives the time of a scrape, and the resident memory beside that of the vendors' libraries.
func watchScrape(server procfs.Proc, url string) result {
	r := result{by: "gopapi"}
	for range warmUpScrapes {
		scrape(url)
	}
	warm := residentMB(server)
	for range scrapes {
		r.time(func() { scrape(url) })
	}
	last := residentMB(server)
	r.extra = fmt.Sprintf("\t%.1f MB\t%.1f grown-MB\t%.1f vendor-MB", last, last-warm, managementLibrariesMB())
	return r
}

func scrape(url string) {
	response := must(http.Get(url))
	expect(float64(response.StatusCode), http.StatusOK)
	must(io.Copy(io.Discard, response.Body))
	check(response.Body.Close())
}

// busyTime adds up the threads' times, which are in nanoseconds. The process's own is in ticks of 10 ms.
func busyTime(process procfs.Proc) (sum time.Duration) {
	for _, thread := range must(procfs.AllThreads(process.PID)) {
		sum += time.Duration(must(thread.Schedstat()).RunningNanoseconds)
	}
	return sum
}

func residentMB(process procfs.Proc) float64 {
	return float64(must(process.Stat()).ResidentMemory()) / 1e6
}

// managementLibrariesMB is what this process grows by when it loads the vendors' libraries and opens each GPU.
// They must not have been loaded before.
func managementLibrariesMB() float64 {
	self := must(procfs.NewProc(os.Getpid()))
	before := residentMB(self)
	for _, vendor := range management.Vendors() {
		for _, board := range must(vendor.Boards()) {
			must(board(nil))
		}
	}
	return residentMB(self) - before
}
