package inject

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/tool/explain/survey"
	"github.com/gopapi/gopapi/report"
)

var errChipLacks = errors.New("this chip lacks the counters")

// surveyCounters counts single launches: by kernel replay where the vendor has that, and else with a recorder.
type surveyCounters struct {
	// groups has the counters of each of the survey's groups, and of survey.AllGroups.
	groups map[int][]surveyCounter
	// lacking has the reason for each counter that is in no group of one pass.
	lacking map[string]report.Value
	// replayed has the groups that a kernel replay counts. A recorder counts the others.
	replayed map[int]bool

	// group is that of the last Begin. replays has those that have been opened, by group.
	group   int
	replays map[int]*engine.KernelReplay
	// recorder and region are set from Begin to End, where there is no replay.
	recorder *engine.Recorder
	region   *engine.Region
}

// surveyCounter is a counter, and the name by which the rules know it.
type surveyCounter struct {
	asked string
	event engine.Event
}

func (h *surveyedGPU) Passes() (survey.Passes, error) {
	vendor := h.session.job.Vendor
	c := &h.counters
	c.groups = map[int][]surveyCounter{}
	c.replayed = map[int]bool{}
	c.lacking = map[string]report.Value{}
	asked := map[eventtable.Name]string{}
	var events []engine.Event
	failure := errors.New("the rules use no counters of this vendor")
	for _, text := range h.session.job.Survey.Counters {
		event, err := resolveOnDevice(vendor, text, h.gpu.number)
		if errors.Is(err, component.ErrNoEvent) {
			err = errChipLacks // one sentence for all, so that the rules which it stops are named together
		}
		if err != nil {
			c.lacking[text] = report.Value{Value: component.Invalid(err.Error())}
			failure = err
			continue
		}
		asked[event.Name] = text
		events = append(events, event)
		c.groups[survey.AllGroups] = append(c.groups[survey.AllGroups], surveyCounter{text, event})
	}
	if events == nil {
		return survey.Passes{}, failure
	}
	return c.divide(events, asked)
}

// divide puts the counters into groups of one pass each.
func (c *surveyCounters) divide(events []engine.Event, asked map[eventtable.Name]string) (survey.Passes, error) {
	var passes survey.Passes
	addGroups := func(split engine.Split, byReplay bool) {
		for _, group := range split.Groups {
			for _, event := range group {
				c.groups[passes.Groups] = append(c.groups[passes.Groups], surveyCounter{asked[event.Name], event})
			}
			c.replayed[passes.Groups] = byReplay
			passes.Groups++
		}
	}
	if engine.CheckKernelReplay(events[0]) == nil {
		split, err := engine.SplitForKernelReplay(events)
		if err != nil {
			return survey.Passes{}, err
		}
		addGroups(split, true)
		c.replayed[survey.AllGroups] = true
		passes.Replayed = split.Passes
		events = split.MultiPass
	}
	split, err := engine.PlanOfEvents(events...).Split("")
	if err != nil {
		return survey.Passes{}, err
	}
	addGroups(split, false)
	for _, event := range split.MultiPass {
		c.lacking[asked[event.Name]] = report.Value{Value: component.Invalid(asked[event.Name] + " takes several passes")}
	}
	return passes, nil
}

func resolveOnDevice(vendor, counter string, device int) (engine.Event, error) {
	name, err := eventtable.Parse(vendor + ":::" + counter)
	if err != nil {
		return engine.Event{}, err
	}
	name.Device = device
	if vendor == eventtable.CUDA {
		name.Scope = eventtable.ScopeContext // whatever GOPAPI_SCOPE says
	}
	return engine.Resolve(name, "")
}

func (h *surveyedGPU) Begin(group int) error {
	c := &h.counters
	if group != c.group {
		c.release()
	}
	c.group = group
	if err := h.session.claim(h.gpu); err != nil {
		return err
	}
	var names []eventtable.Name
	for _, counter := range c.groups[group] {
		names = append(names, counter.event.Name)
	}
	if !c.replayed[group] {
		return c.beginRegion(&h.gpu.plans, names)
	}
	if c.replays[group] == nil {
		replay, err := engine.OpenKernelReplay(h.gpu.number, names)
		if err != nil {
			return err
		}
		if c.replays == nil {
			c.replays = map[int]*engine.KernelReplay{}
		}
		c.replays[group] = replay
	}
	if passes := c.replays[group].Passes(); passes > 1 && group != survey.AllGroups {
		return fmt.Errorf("counters that should fit one pass take %d on this GPU", passes)
	}
	return c.replays[group].Begin(h.launch)
}

func (c *surveyCounters) beginRegion(plans *planCache, names []eventtable.Name) error {
	plan, err := plans.planFor(names...)
	if err != nil {
		return err
	}
	c.recorder, err = engine.NewRecorder(plan, engine.RecorderConfig{})
	if err != nil {
		return err
	}
	c.region = c.recorder.Begin("launch")
	return nil
}

func (h *surveyedGPU) End() (all []survey.Counted, err error) {
	c := &h.counters
	if !c.replayed[c.group] {
		return c.endRegion()
	}
	kernels, err := c.replays[c.group].End(h.launch)
	for _, kernel := range kernels {
		counted := survey.Counted{Time: kernel.Time, Failure: kernel.Unpaired}
		if counted.Failure == "" {
			counted.Values = c.byName(report.Values(kernel.Values()))
		}
		all = append(all, counted)
	}
	return all, err
}

func (c *surveyCounters) endRegion() ([]survey.Counted, error) {
	endErr := c.region.End()
	counts, collectErr := c.recorder.Collect(nil)
	_ = c.recorder.Close() // its counts have been taken
	if err := cmp.Or(endErr, collectErr); err != nil {
		return nil, err
	}
	return []survey.Counted{{Values: c.byName(counts.Runs[0].Regions[0].Inclusive.Values)}}, nil
}

// byName takes the values of the present group, and adds the reasons of the counters that it could never have.
func (c *surveyCounters) byName(values []report.Value) map[string]report.Value {
	named := maps.Clone(c.lacking)
	for i, counter := range c.groups[c.group] {
		named[counter.asked] = values[i]
	}
	return named
}

func (h *surveyedGPU) Release() {
	h.counters.release()
	h.gpu.releaseClaim()
}

func (c *surveyCounters) release() {
	if replay := c.replays[c.group]; replay != nil {
		_ = replay.Release() // if the GPU stays taken, its next user fails and says so
	}
}

func (c *surveyCounters) close() {
	for _, replay := range c.replays {
		_ = replay.Close() // its values have been taken
	}
	c.replays = nil
}
