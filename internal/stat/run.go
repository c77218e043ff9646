package stat

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gopapi/gopapi/internal/merge"
	"github.com/gopapi/gopapi/report"
)

const (
	firstFlush, longestFlushPeriod = time.Second, 30 * time.Second
	// mostSampledValues keeps a report well below the limit of its size.
	mostSampledValues = 1_000_000
)

// runner carries out a plan.
type runner struct {
	*plan
	library     string
	environment []string
	signals     chan os.Signal
	// claims has a way to release each GPU that is ours to count, and nil for one that is another's.
	claims map[string]func()
	runs   []report.Run
	// done has the passes of the present run that have ended.
	done    []*merge.Run
	sampled int
	status  int
	stopped bool
}

// Run returns the result, and the status of the command's last run. The first that fails is the last.
func Run(c Config) (result *report.Report, status int, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	r := &runner{environment: os.Environ(), claims: map[string]func(){}}
	// Nothing here needs a quick read, and longer samples cost less.
	if variable := "GOPAPI_SAMPLE_INTERVAL"; os.Getenv(variable) == "" && (c.Interval == 0 || c.Interval >= 100*time.Millisecond) {
		_ = os.Setenv(variable, "5ms") // the name is valid
	}
	if r.plan, err = newPlan(c); err != nil {
		return nil, 0, err
	}
	if r.inside {
		if r.library, err = findLibrary(c.Command[0]); err != nil {
			return nil, 0, err
		}
	}
	if c.Kernels != "" {
		r.note("the totals of the GPU are over the kernels that match " + c.Kernels)
	}
	r.signals = catchSignals()
	defer signal.Stop(r.signals)
	defer func() {
		for _, release := range r.claims {
			if release != nil {
				release()
			}
		}
	}()
	for rewind := rewinder(); len(r.runs) < max(c.Repeat, 1) && !r.stopped; r.done = nil {
		for len(r.done) < len(r.passes) && !r.stopped {
			rewind()
			if err = r.runPass(r.passes[len(r.done)]); err != nil && len(r.runs)+len(r.done) == 0 {
				return nil, 0, err
			}
			r.stopped = r.stopped || err != nil || r.status != 0 || len(r.signals) > 0
		}
		if r.done != nil {
			r.runs = append(r.runs, r.join(r.done))
		}
	}
	if len(r.runs) < c.Repeat {
		r.note(fmt.Sprintf("it stopped after %d of %d runs", len(r.runs), c.Repeat))
	}
	return r.report(), r.status, err
}

func (r *runner) note(text string) { r.described.Notes = union(r.described.Notes, []string{text}) }

func (r *runner) report(further ...report.Run) *report.Report {
	result := *r.described
	result.Runs = slices.Concat(r.runs, further)
	return &result
}

// passRun is one run of the command.
type passRun struct {
	*runner
	sets    outside
	in      *inside
	begun   time.Time
	series  series
	samples []report.Sample
}

func (r *runner) runPass(pass pass) (err error) {
	p, environment := &passRun{runner: r}, r.environment
	if r.inside {
		var variables []string
		if p.in, variables, err = r.prepareInside(pass); err != nil {
			return err
		}
		defer os.RemoveAll(p.in.folder) //nolint:errcheck // It is in the temporary folder.
		environment = slices.Concat(environment, variables)
	}
	if p.sets, err = r.startOutside(pass.outside); err != nil {
		return err
	}
	defer p.sets.close()
	var command *exec.Cmd
	var ended <-chan struct{}
	if p.begun = time.Now(); r.Command != nil {
		if command, ended, err = startCommand(r.Command, environment); err != nil {
			return err
		}
	}
	p.wait(command, ended)
	took, totals := time.Since(p.begun), p.sets.read(len(r.columns))
	if p.isSampled() {
		p.addSample(totals, took)
	}
	counted := p.counted(totals, took, true)
	if command != nil {
		var killedBy string
		if r.status, killedBy = statusOf(command); killedBy != "" {
			counted.Partial = "the command was ended by " + killedBy
		}
	}
	r.done = append(r.done, counted)
	return nil
}

func (p *passRun) isSampled() bool { return p.Interval > 0 && p.done == nil }

// wait returns when the command has ended, or with none at a signal.
func (p *passRun) wait(command *exec.Cmd, ended <-chan struct{}) {
	var ticks, flushes <-chan time.Time
	if p.isSampled() {
		ticks = time.Tick(p.Interval)
	}
	period := firstFlush
	if p.OnFlush != nil {
		flushes = time.After(period)
	}
	for {
		select {
		case <-ended:
			return
		case s := <-p.signals:
			if command == nil {
				return
			}
			if p.stopped = p.stopped || s != unix.SIGUSR1 && s != unix.SIGUSR2; !isFromKeyboard(s) {
				_ = command.Process.Signal(s) // it fails only if the command has ended
			}
		case <-ticks:
			p.addSample(p.sets.read(len(p.columns)), time.Since(p.begun))
		case <-flushes:
			run := p.join(append(slices.Clip(p.done), p.counted(p.sets.read(len(p.columns)), time.Since(p.begun), false)))
			run.Partial = "it was written while the command ran"
			p.OnFlush(p.report(run))
			period = min(2*period, longestFlushPeriod)
			flushes = time.After(period)
		}
	}
}

func (p *passRun) addSample(totals []report.Value, at time.Duration) {
	sample := p.sample(&p.series, totals, at)
	if p.OnSample != nil {
		p.OnSample(p.described.Events, sample)
	}
	if p.sampled += len(totals); p.sampled <= mostSampledValues {
		p.samples = append(p.samples, sample)
	} else {
		p.note("the stored time series ends early, at a million values; take a longer --interval")
	}
}

// counted puts the totals from outside beside what the processes have counted.
func (p *passRun) counted(totals []report.Value, took time.Duration, ended bool) *merge.Run {
	run := p.collect(p.in, ended)
	run.Total.Time, run.Samples = took, p.samples
	for column, total := range totals {
		run.Total.Values[column] = cmp.Or(total, run.Total.Values[column])
	}
	return run
}
