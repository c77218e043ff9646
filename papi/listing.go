package papi

import (
	"iter"
	"strings"

	"github.com/gopapi/gopapi/internal/base/chips"
	"github.com/gopapi/gopapi/internal/engine"
)

// Option narrows or widens a listing.
type Option func(*query)

// query keeps the engine's fields out of the exported Option.
type query struct{ narrowed engine.Query }

func newQuery(options []Option) engine.Query {
	var q query
	for _, option := range options {
		if option != nil {
			option(&q)
		}
	}
	return q.narrowed
}

// OnChip asks about a kind of GPU, such as "GH100" or "gfx942", in place of this machine's.
// The name of a product, such as "H100" or "MI300X", stands for its chip.
// That needs the vendor's host library or definitions, but no GPU and no driver.
func OnChip(chip string) Option { return func(q *query) { q.narrowed.Chip = chips.Of(chip) } }

// InComponent lists the events of one component, or with "gpu" the presets.
func InComponent(name string) Option { return func(q *query) { q.narrowed.Component = name } }

// InScope lists the events that can be counted in a scope, such as "device", under
// names that have it.
func InScope(scope string) Option {
	return func(q *query) { q.narrowed.Scope = strings.ToLower(strings.TrimSpace(scope)) }
}

// Matching lists the events for which keep is true. It is asked in the order of
// the listing, before pass counts are worked out.
func Matching(keep func(Event) bool) Option {
	return func(q *query) { q.narrowed.Filters = append(q.narrowed.Filters, keep) }
}

// WithPasses fills in each event's Passes, which takes a millisecond or more an
// event, on all processors. An event that cannot be scheduled becomes unavailable.
func WithPasses() Option { return func(q *query) { q.narrowed.WithPasses = true } }

// Components describes the components of the CPU and of each GPU vendor, also those that do not work here.
// It leaves out those of plain sensors, such as rapl and nvml, whose events [InComponent] lists.
// It starts the GPU drivers, and may briefly make a context to learn whether
// counting is allowed.
func Components() []Component { return engine.Components() }

// Vendor returns the component that gpu::: stands for: that of GOPAPI_GPU, or else the first that has a GPU here.
func Vendor() (string, error) {
	c, err := engine.Vendor("")
	if err != nil {
		return "", err
	}
	return c.Name(), nil
}

// CurrentDevice returns what :device=current means to the calling thread, for a component
// such as "cuda". If the thread has chosen no device, that is 0 and false.
func CurrentDevice(name string) (int, bool) { return engine.CurrentDevice(name) }

// Describe looks up one event, in any spelling. An event that exists but cannot be
// counted here is no error: its Unavailable says why.
func Describe(name string, options ...Option) (Event, error) {
	parsed, err := engine.ParseName(name)
	if err != nil {
		return Event{}, err
	}
	return newQuery(options).Describe(parsed)
}

// Events lists events with their default qualifiers, component by component and in
// the vendor's order. For a component that cannot list, it yields one error and goes
// on; but it says nothing of vendors whose driver is absent, if that of another is there.
// A component's formulas follow its own events, and the presets of gpu::: come last.
// With [OnChip] it lists only that chip's events.
func Events(options ...Option) iter.Seq2[Event, error] { return newQuery(options).Events }
