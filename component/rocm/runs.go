package rocm

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/component/rocm/internal/formula"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/spread"
)

// PlanRuns implements spread.Component, with the passes of a replay.
func (amd) PlanRuns(events []eventtable.Event) ([]spread.Run, error) {
	plan, err := gpuOf(events[0].Name).planReplay(events)
	if err != nil {
		return nil, err
	}
	runs := make([]spread.Run, len(plan.passes))
	for i := range runs {
		runs[i] = spread.Run{}
	}
	for position, home := range plan.homes {
		if home >= 0 {
			runs[home][position] = nil
			continue
		}
		for _, counter := range plan.wishes[position].counters {
			run := runs[slices.IndexFunc(plan.passes, func(pass []*entry) bool { return slices.Contains(pass, counter) })]
			run[position] = append(run[position], counter.Name)
		}
	}
	return runs, nil
}

// instance is one of a counter. The data of a part has those of each counter, in JSON.
type instance struct {
	Place formula.Place
	Value float64
}

// part takes columns that have the counters of a wish with a share.
func (w wish) part(columns []column) component.Value {
	instances := map[string][]instance{}
	for _, c := range columns {
		for i := 0; i < len(c.places) && slices.Contains(w.counters, c.entry); i++ {
			instances[c.Name] = append(instances[c.Name], instance{c.places[i], c.values[i]})
		}
	}
	data, err := json.Marshal(instances)
	if err != nil {
		return component.Invalid(err.Error())
	}
	return w.share.Part(data)
}

// NewJoiner implements spread.Component.
func (amd) NewJoiner(event eventtable.Event) (spread.Joiner, error) {
	wishes := gpuOf(event.Name).wishes([]eventtable.Event{event})
	return func(data [][]byte) (component.Value, error) {
		parts := make([]map[string][]instance, len(data))
		for i := range data {
			if err := json.Unmarshal(data[i], &parts[i]); err != nil {
				return component.Value{}, err
			}
		}
		var columns []column
		for _, counter := range wishes[0].counters {
			columns = append(columns, sumOf(counter, parts))
		}
		var value [1]component.Value
		e, err := newEvaluation(wishes, columns)
		if err == nil {
			e.run(columns, value[:])
		}
		return value[0], err
	}, nil
}

// sumOf goes by places, since processes may have their records in other orders.
func sumOf(counter *entry, parts []map[string][]instance) column {
	sum, indices := column{entry: counter}, map[string]int{}
	for _, part := range parts {
		for _, one := range part[counter.Name] {
			place := fmt.Sprint(one.Place)
			if i, known := indices[place]; !known {
				indices[place], sum.places, sum.values = len(sum.values), append(sum.places, one.Place), append(sum.values, one.Value)
			} else if !counter.Constant {
				sum.values[i] += one.Value
			}
		}
	}
	return sum
}
