package pcsampling

import (
	"cmp"
	"errors"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/gopapi/gopapi/component/cupti/internal/device"
	"github.com/gopapi/gopapi/internal/backend/activity"
	"github.com/gopapi/gopapi/native/cupti"
	"github.com/gopapi/gopapi/native/tracing"
)

const (
	// drainPeriod is that of CUPTI's own thread, which decodes the hardware's buffer.
	drainPeriod = 100 * time.Millisecond
	// holdUpTimeout is how long a session may hold up the end of a context or of the process.
	holdUpTimeout = 10 * time.Second
)

// hardwareBufferSize is in bytes of the GPU's memory. CUPTI's default of 512 MB is needed only for short periods.
func hardwareBufferSize(period int64) int {
	const atDefaultPeriod, least, most = 128 << 20, 32 << 20, 512 << 20
	return int(min(max(atDefaultPeriod*defaultPeriod/period, least), most))
}

// session is PC sampling of one context, from CUPTI's Enable to its Disable. Any goroutine may call any method.
//
// Nobody calls the driver with the lock held, since the driver may be in a callback that waits for it.
type session struct {
	// These do not change once it is open.
	device  *device.Device
	context device.Context
	profile *profile
	// keepsCode says that the modules which are loaded meanwhile are wanted.
	keepsCode bool
	watch     *activity.ResourceWatch
	closed    chan struct{}

	// ended says that the context or the process is about to end. No call of CUPTI begins after that, but to let go.
	ended atomic.Bool
	// unloaded says that a module has been unloaded, and none loaded since.
	unloaded atomic.Bool

	// lock is a mutex with a timeout. It guards the rest.
	lock chan struct{}
	// sampler is nil before Enable and after Disable.
	sampler *cupti.PCSampler
	running bool
	// failure ends the sampling.
	failure error
}

// open enables sampling, and leaves it stopped. Close must follow, also after a failure.
func (s *session) open(period int64) error {
	s.lock = make(chan struct{}, 1)
	s.closed = make(chan struct{})
	tracer, err := device.LoadTracer()
	if err != nil {
		return err
	}
	s.watch, err = tracer.WatchResources(s.onResource)
	if err != nil {
		return err
	}
	err = s.within(func() (err error) {
		periodLog2 := bits.TrailingZeros64(uint64(period))
		s.sampler, err = s.device.CUPTI.PCSamplingEnable(s.context.Handle, periodLog2, hardwareBufferSize(period))
		if err != nil {
			return err
		}
		return cmp.Or(s.profile.setReasons(s.sampler.Reasons), s.tryOut())
	})
	if err != nil {
		return err
	}
	openSessions.add(s)
	go s.drainPeriodically()
	return nil
}

// tryOut starts and stops once, since CUPTI may take the GPU only then. So a refusal comes before any interval has
// begun. The caller holds the lock.
func (s *session) tryOut() error {
	if err := s.sampler.Start(); err != nil {
		return err
	}
	if err := s.sampler.Stop(); err != nil {
		return err
	}
	_, err := s.sampler.GetData(func(cupti.PCSample) {}) // They are of earlier work.
	return err
}

func (s *session) acquire() { s.lock <- struct{}{} }
func (s *session) release() { <-s.lock }

// acquireWithin reports whether it has taken the lock in time.
func (s *session) acquireWithin(timeout time.Duration) bool {
	select {
	case s.lock <- struct{}{}:
		return true
	case <-time.After(timeout):
		return false
	}
}

// within calls f with the context current and the lock held, unless the session is of no more use.
func (s *session) within(f func() error) error {
	return s.device.Within(s.context, func() error {
		s.acquire()
		defer s.release()
		switch {
		case s.failure != nil:
			return s.failure
		case s.ended.Load():
			return device.ErrContextGone
		default:
			return f()
		}
	})
}

func (s *session) waitForWork() error {
	return s.device.Within(s.context, s.device.Driver.CtxSynchronize)
}

func (s *session) start() error {
	return s.within(func() error {
		err := s.sampler.Start()
		s.running = err == nil
		return err
	})
}

// stop gives the profile all samples that remain.
func (s *session) stop() error { return s.within(s.stopLocked) }

func (s *session) stopLocked() error {
	if s.running {
		s.running = false
		s.fail(s.sampler.Stop())
		s.drain()
	}
	return s.failure
}

// fail does nothing for nil. The caller holds the lock.
func (s *session) fail(err error) {
	s.failure = cmp.Or(s.failure, err)
	s.profile.noteFailure(err)
}

// drain takes what CUPTI has decoded. The caller holds the lock.
func (s *session) drain() {
	if s.failure != nil {
		return
	}
	losses, err := s.sampler.GetData(s.profile.add)
	s.profile.addLosses(losses)
	s.fail(err)
}

// drainUnlessBusy leaves the draining to whoever holds the lock for longer than a drain takes. That may be this very
// thread, if CUPTI loads a module of its own.
func (s *session) drainUnlessBusy() {
	if !s.acquireWithin(drainPeriod) {
		return
	}
	defer s.release()
	if s.running && !s.ended.Load() {
		s.drain()
	}
}

// drainPeriodically keeps CUPTI from piling up samples in the program's memory.
func (s *session) drainPeriodically() {
	ticker := time.NewTicker(drainPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
			s.drainUnlessBusy()
		}
	}
}

// onResource runs in a callback, on a thread of the program.
func (s *session) onResource(call tracing.Callback) {
	if s.keepsCode && !theCode.isWatched() {
		theCode.onResource(s.device.CUPTI, call)
	}
	if context, _ := call.Resource(); context != uintptr(s.context.Handle) {
		return
	}
	// A module may get the addresses of one that has gone, so CUPTI wants to be drained in between.
	switch call.ID {
	case tracing.ModuleUnloadStarting:
		s.unloaded.Store(true)
		s.drainUnlessBusy()
	case tracing.ModuleLoaded:
		followsUnload := s.unloaded.Swap(false)
		if followsUnload {
			s.drainUnlessBusy()
		}
	case tracing.ContextDestroyStarting:
		s.end()
	}
}

// end lets go of a context that is about to be gone. CUPTI would otherwise hold the GPU for good.
func (s *session) end() {
	hadEnded := s.ended.Swap(true)
	if hadEnded {
		return
	}
	acquired := s.acquireWithin(holdUpTimeout)
	if !acquired {
		return
	}
	defer s.release()
	_ = s.disable() // the profile has the failure
}

// disable does nothing a second time. The caller holds the lock.
func (s *session) disable() error {
	if s.sampler == nil {
		return nil
	}
	_ = s.stopLocked() // the profile has the failure, and the GPU must be released all the same
	losses, err := s.sampler.Disable(s.profile.add)
	s.sampler = nil
	s.profile.addLosses(losses)
	s.fail(err)
	return err
}

// close reports whether CUPTI is left with a session in a context that is gone.
func (s *session) close() (leaked bool, err error) {
	openSessions.remove(s)
	close(s.closed)
	err = s.device.Within(s.context, func() error {
		s.acquire()
		defer s.release()
		return s.disable()
	})
	if errors.Is(err, device.ErrContextGone) {
		s.acquire()
		leaked = s.sampler != nil
		s.running = false
		s.release()
		err = nil
	}
	if s.watch != nil {
		err = errors.Join(err, s.watch.Close())
	}
	return leaked, err
}

// failed returns what has ended the sampling, if anything has.
func (s *session) failed() error {
	s.acquire()
	defer s.release()
	return s.failure
}
