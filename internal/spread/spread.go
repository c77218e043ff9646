// Package spread counts an event that needs several passes by itself over as many runs of a
// command. Each run takes a share of the event's raw counters, and `gopapi stat` joins them.
package spread

import (
	"sync/atomic"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
)

// Component is one whose counters give a [Part] for an event that has a [Share].
type Component interface {
	// PlanRuns takes resolved events of one device and scope.
	PlanRuns(events []eventtable.Event) ([]Run, error)
	// NewJoiner serves the parts of one GPU, for as long as the process lasts.
	NewJoiner(event eventtable.Event) (Joiner, error)
}

// Run has the raw counters that one run takes of each event, by its position. With none, it counts the event whole.
type Run map[int][]string

// Joiner evaluates the sum of the data of some parts, which has every raw counter of its event.
type Joiner func(data [][]byte) (component.Value, error)

// Share is what one run counts of one event.
type Share struct {
	// Run tells it from the event's other shares.
	Run int
	Raw []string
	// Chip is the kind of GPU that it was planned for, and GPU the UUID of the one that counts it.
	Chip, GPU string
}

var assigned atomic.Pointer[map[string]*Share]

// During has the counters that f opens take these shares, by the full names of their events.
func During(shares map[string]*Share, f func()) {
	assigned.Store(&shares)
	defer assigned.Store(nil)
	f()
}

// ShareOf returns nil for an event that is counted whole.
func ShareOf(name eventtable.Name) *Share {
	if shares := assigned.Load(); shares != nil {
		return (*shares)[name.String()]
	}
	return nil
}
