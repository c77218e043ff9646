package engine

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/backend"
)

// Query narrows or widens a listing. The options of package papi say what each field means.
type Query struct {
	Chip, Component, Scope string
	Filters                []func(Event) bool
	WithPasses             bool
}

// Describe looks up one event. One that exists but cannot be counted here is no error: its Unavailable says why.
func (q Query) Describe(name eventtable.Name) (Event, error) {
	event, err := Resolve(name, q.Chip)
	if err != nil && event.Unavailable == "" {
		return Event{}, err
	}
	if q.WithPasses {
		addPasses(&event, q.Chip)
	}
	return event, nil
}

// Events is the iterator that papi.Events describes.
func (q Query) Events(yield func(Event, error) bool) {
	listed, err := q.backends()
	l := lister{Query: q, resolver: resolver{chip: q.Chip, isListing: true}, yield: yield}
	if err == nil {
		l.formulas, err = loadFormulas()
	}
	if err != nil {
		yield(Event{}, err)
		return
	}
	if listed == nil {
		l.listPresets(true)
		return
	}

	hasGPU := false
	absent := make([]error, len(listed))
	for i, b := range listed {
		events, err := b.Events(q.Chip)
		if component.IsAbsent(err) {
			absent[i] = err
			continue
		}
		hasGPU = hasGPU || b.Name() != eventtable.CPU
		if !l.listBackend(b, events, err) {
			return
		}
	}
	if hasGPU {
		if q.Component == "" {
			l.listPresets(false)
		}
		return
	}
	for i, err := range absent {
		if err != nil && !l.fail(listed[i].Name(), err) {
			return
		}
	}
}

// backends returns those whose events are asked for. It returns none if only the presets are.
func (q Query) backends() ([]backend.Backend, error) {
	scopes := []string{
		eventtable.ScopeContext, eventtable.ScopeDevice, eventtable.ScopeAuto,
		eventtable.ScopeProcess, eventtable.ScopeThread, eventtable.ScopeChildren,
	}
	if q.Scope != "" && !slices.Contains(scopes, q.Scope) {
		return nil, component.Errorf(component.ErrInvalid, "there is no scope %q", q.Scope).
			WithCure("the scopes are " + strings.Join(scopes, ", "))
	}
	name := strings.TrimSpace(q.Component)
	switch {
	case strings.EqualFold(name, eventtable.AnyGPU):
		return nil, nil
	case q.Component != "":
		b, err := BackendNamed(name)
		return []backend.Backend{b}, err
	case q.Chip != "":
		b, err := Vendor(q.Chip)
		return []backend.Backend{b}, err
	default:
		return backends, nil
	}
}

// lister is one run of a listing. Its methods report whether the caller wants more.
type lister struct {
	Query
	resolver
	yield func(Event, error) bool
}

func (l *lister) fail(componentName string, err error) bool {
	return l.yield(Event{Name: eventtable.Name{Component: componentName}}, err)
}

// listBackend takes the results of the back end's Events.
func (l *lister) listBackend(b backend.Backend, events []Event, failure error) bool {
	if failure != nil && !l.fail(b.Name(), failure) {
		return false
	}
	if events == nil {
		return true
	}
	if b.Name() == eventtable.CPU {
		events = l.withModelPresets(events)
	}
	return l.listMatching(events) && l.listMatching(l.formulasOf(b.Name()))
}

// withModelPresets puts the formulas of this CPU's model in the place of the back end's presets.
// It drops an event that a user's formula hides, since that is listed with the other formulas.
func (l *lister) withModelPresets(events []Event) []Event {
	listed := make([]Event, 0, len(events))
	for _, event := range events {
		if isModelPreset(l.formulas, event.Name) {
			event, _ = l.resolve(event.Name) // The event has the reason.
		} else if l.formulas.Has(event.Name) {
			continue
		}
		listed = append(listed, event)
	}
	return listed
}

// listPresets ends a listing. It reports a failure only if the presets alone were asked for,
// since otherwise their vendor's has been reported.
func (l *lister) listPresets(alone bool) {
	var err error
	l.vendor, err = Vendor(l.Chip)
	if err == nil && l.Chip != "" {
		_, err = l.vendor.Events(l.Chip)
	}
	if err == nil {
		l.listMatching(l.formulasOf(eventtable.AnyGPU))
	} else if alone {
		l.fail(eventtable.AnyGPU, err)
	}
}

// formulasOf describes the formulas that have a prefix, also those that are unavailable.
func (l *lister) formulasOf(prefix string) (events []Event) {
	for _, name := range l.formulas.Names(prefix) {
		// An event has no formula if its back end is off, or counts the event itself.
		if event, _ := l.resolve(name); event.Formula != nil {
			events = append(events, event)
		}
	}
	return events
}

func (l *lister) listMatching(events []Event) bool {
	// A batch is enough work for every processor, and little enough for results to flow.
	batchSize := 64 * runtime.GOMAXPROCS(0)
	batch := make([]Event, 0, batchSize)
	for _, event := range events {
		// The first scope is the default, which a name leaves out.
		if slices.Index(event.Scopes, l.Scope) > 0 || l.Scope == eventtable.ScopeAuto {
			event.Name.Scope = l.Scope
		}
		if l.matches(event) {
			batch = append(batch, event)
		}
		if len(batch) < batchSize {
			continue
		}
		if !l.listBatch(batch) {
			return false
		}
		batch = batch[:0]
	}
	return l.listBatch(batch)
}

// TakesScope reports whether an event can be named with a scope. Its Scopes leave out auto, which is only
// another way to get the counts of context scope.
func TakesScope(event Event, scope string) bool {
	if scope == eventtable.ScopeAuto {
		scope = eventtable.ScopeContext
	}
	return slices.Contains(event.Scopes, scope)
}

func (q Query) matches(event Event) bool {
	if q.Scope != "" && !TakesScope(event, q.Scope) {
		return false
	}
	return !slices.ContainsFunc(q.Filters, func(keep func(Event) bool) bool { return keep != nil && !keep(event) })
}

func (l *lister) listBatch(events []Event) bool {
	if l.WithPasses {
		addPassesInParallel(events, l.Chip)
	}
	for _, event := range events {
		if !l.yield(event, nil) {
			return false
		}
	}
	return true
}

func addPassesInParallel(events []Event, chip string) {
	// Neighbours mostly share their raw counters, so one worker takes a run of them.
	runs := slices.Collect(slices.Chunk(events, 16))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(runs)) {
		workers.Go(func() {
			for next := taken.Add(1); next <= int64(len(runs)); next = taken.Add(1) {
				for i := range runs[next-1] {
					addPasses(&runs[next-1][i], chip)
				}
			}
		})
	}
	workers.Wait()
}

// addPasses makes an event unavailable if it cannot be scheduled.
func addPasses(event *Event, chip string) {
	if event.Unavailable != "" {
		return
	}
	passes := passesOf
	if event.Formula != nil {
		passes = passesWithOperands
	}
	var err error
	event.Passes, err = passes([]Event{*event}, chip)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		event.Unavailable = component.CauseOf(err).Error()
	}
}
