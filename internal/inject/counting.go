package inject

import (
	"fmt"
	"slices"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/host"
	"github.com/gopapi/gopapi/internal/merge"
	"github.com/gopapi/gopapi/internal/spread"
	"github.com/gopapi/gopapi/papi"
	"github.com/gopapi/gopapi/report"
)

const noDevice = -1

// counting is some of the job's events on one context of a GPU, or on the CPU.
type counting struct {
	device  int
	context uintptr
	gpu     report.Device
	// positions are those of the recorder's events among the job's. refused has why others are not counted.
	positions []int
	refused   map[int]component.Value
	recorder  *papi.Recorder
	// whole is open throughout, unless the regions are kernels. open has the ranges inside it.
	whole   *papi.Region
	open    map[*programRange]*papi.Region
	release func()
}

// openCounting counts what it can of the wanted events, and in any case calls and times.
func (s *Session) openCounting(device int, context uintptr, wanted func(Event) bool) *counting {
	c := &counting{device: device, context: context, refused: map[int]component.Value{}, open: map[*programRange]*papi.Region{}, release: func() {}}
	for position, event := range s.job.Events {
		if wanted(event) {
			c.positions = append(c.positions, position)
		}
	}
	refuse := func(which func(Event) bool, err error) {
		c.positions = slices.DeleteFunc(c.positions, func(position int) bool {
			if which(s.job.Events[position]) {
				c.refused[position] = component.Invalid(err.Error())
			}
			return which(s.job.Events[position])
		})
	}
	if device != noDevice {
		if err := s.claim(c); err != nil {
			refuse(Event.isCounter, err)
		}
		refuse(func(event Event) bool { return event.Share != nil && event.Share.Chip != c.gpu.Chip },
			fmt.Errorf("its passes were planned for another chip than %s; name the device in the event", c.gpu.Chip))
	}
	for _, dropped := range []func(Event) bool{Event.isCounter, func(Event) bool { return true }, nil} {
		err := s.openRecorder(c)
		if err == nil {
			break
		}
		refuse(dropped, err) // with no events it cannot fail
	}
	if s.job.By != ByKernel {
		c.whole = c.recorder.Begin("whole")
	}
	return c
}

func (s *Session) openRecorder(c *counting) (err error) {
	var names []string
	shares := map[string]*spread.Share{}
	for _, position := range c.positions {
		event := s.job.Events[position]
		if event.name.Device == eventtable.CurrentDevice {
			event.name.Device = c.device
		}
		if names = append(names, event.name.String()); event.Share != nil {
			share := *event.Share
			share.GPU, shares[event.name.String()] = c.gpu.UUID, &share
		}
	}
	spread.During(shares, func() { c.recorder, err = papi.NewRecorder(names...) })
	return err
}

// claim notes the GPU in the report, and keeps other processes off its counters.
func (s *Session) claim(c *counting) error {
	described, err := papi.NewReport(eventtable.Name{Component: s.job.Vendor, Base: "kernels", Device: c.device}.String())
	if err != nil {
		return err
	}
	device, source := described.Source.Devices[0], &s.report.Source
	c.gpu = device
	if source.Libraries = described.Source.Libraries; !slices.Contains(source.Devices, device) {
		source.Devices = append(source.Devices, device)
	}
	if !slices.ContainsFunc(c.positions, func(position int) bool { return s.job.Events[position].isCounter() }) {
		return nil
	}
	release, ok := host.Claim("counters " + device.UUID)
	if !ok {
		return fmt.Errorf("another process had the counters of this GPU (%s), which serve one at a time", device.Name)
	}
	c.release = release
	return nil
}

// countingFor returns that of the calling thread's GPU, which it opens if need be.
func (s *Session) countingFor(context uintptr) *counting {
	if i := slices.IndexFunc(s.gpus, func(c *counting) bool { return c.context == context }); i >= 0 && context != 0 {
		return s.gpus[i]
	}
	device, chosen := papi.CurrentDevice(s.job.Vendor)
	if !chosen {
		return nil // the call will fail
	}
	if i := slices.IndexFunc(s.gpus, func(c *counting) bool { return c.device == device }); i >= 0 {
		if s.gpus[i].context == context {
			return s.gpus[i]
		}
		// A GPU counts one context at a time.
		s.closeCounting(s.gpus[i])
		s.gpus = slices.Delete(s.gpus, i, i+1)
	}
	countsCalls := slices.ContainsFunc(s.gpus, func(c *counting) bool {
		return slices.ContainsFunc(c.positions, func(position int) bool { return s.job.Events[position].Source == eventtable.SourceCalls })
	})
	c := s.openCounting(device, context, func(event Event) bool {
		if event.Source == eventtable.SourceCalls {
			return !countsCalls
		}
		return event.name.Device == eventtable.CurrentDevice || event.name.Device == device
	})
	for _, r := range s.ranges.open {
		c.begin(r)
	}
	s.gpus = append(s.gpus, c)
	s.onGPU()
	return c
}

func (s *Session) closeCounting(c *counting) {
	for _, r := range slices.Backward(s.ranges.open) {
		c.end(r)
	}
	s.addTo(s.closed, c, false)
	_ = c.recorder.Close() // its counts have been taken
	c.release()
}

func (s *Session) closeGPUs() {
	for _, c := range s.gpus {
		s.closeCounting(c)
	}
	s.gpus = nil
}

// addTo adds all that has been counted so far. Beside says that the sum has the calls and times already.
func (s *Session) addTo(sum *merge.Run, c *counting, beside bool) {
	var total []papi.Value
	if c.whole != nil {
		total = make([]papi.Value, len(c.positions))
		_ = c.whole.Read(total) // what was lost is invalid
	}
	counted, _ := c.recorder.Report()
	run, part := counted.Runs[0], merge.Part{Positions: c.positions, Beside: beside}
	if c.whole != nil {
		run.Total, run.Regions = &report.Counts{Values: report.Values(total)}, run.Regions[1:]
		for i := range run.Regions {
			run.Regions[i].Path = run.Regions[i].Path[1:]
		}
	}
	sum.Add(run, part)
	for position, reason := range c.refused {
		sum.Total.Values[position].Value = reason
		for _, region := range run.Regions {
			own := sum.Region(region)
			own.Inclusive.Values[position].Value, own.Exclusive.Values[position].Value = reason, reason
		}
	}
	if labels := counted.Source.Labels; labels != nil {
		s.report.Source.Labels = labels
	}
}

func (s *Session) harvest() report.Run {
	sum, beside := merge.NewRun(s.report.Events), s.base != nil
	if s.base != nil {
		s.addTo(sum, s.base, false)
	}
	for _, c := range s.gpus {
		s.addTo(sum, c, beside)
	}
	sum.Add(s.closed.Run, sum.Whole(beside))
	sum.Each(s.judge)
	sum.Marks = s.ranges.marks
	return sum.Run
}

// judge fills in what no GPU has counted, and takes back what cannot be trusted.
func (s *Session) judge(region *report.Region, values []report.Value) {
	for i, event := range s.job.Events {
		switch {
		case s.failure != nil && !event.onCPU():
			values[i] = report.Value{Value: component.Invalid(s.failure.Error())}
		case region != nil && region.Calls == 0:
			values[i] = report.Value{Value: component.Invalid("no call has ended")}
		case values[i] == merge.Absent && event.Merge == eventtable.MergeSum:
			values[i].Value = component.Int(0)
		case values[i] == merge.Absent:
			values[i].Value = component.Invalid(Unused)
		case event.Intrusive && s.kernels.graphs && (s.job.By != ByKernel || region != nil && region.Path[0] == graphName):
			values[i].Value = component.Invalid("NVIDIA's operation counts miss the kernels of graphs")
		}
	}
	if region != nil && s.job.By == ByKernel {
		s.checkRecords(region, values)
	}
}

// Unused is the reason of a value that is no sum, where no GPU was at work.
const Unused = "no GPU was used"
