package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/results/printable"
	"github.com/gopapi/gopapi/papi"
)

// lister writes a listing as its events come.
type lister struct {
	begin func()
	add   func(papi.Event)
	end   func(total int)
}

// newLister returns the lister for the chosen format.
func (f availFlags) newLister(out *output) lister {
	l := lister{begin: func() {}, end: func(int) {}}
	switch f.format.name {
	case "names":
		l.add = func(event papi.Event) { f.writeNames(out, event) }
	case "csv":
		l.begin = func() {
			out.csv("name", "component", "unit", "stats", "devices", "scopes", "passes", "unavailable",
				"description", "source", "category", "formula")
		}
		l.add = func(e papi.Event) {
			out.csv(f.nameOf(e), e.Name.Component, e.Unit,
				joined(e.Stats, " "), joined(e.Devices, " "), joined(e.Scopes, " "),
				passesText(e), e.Unavailable, e.Description, sourceOf(e), e.Category, formulaText(e))
		}
	case "json":
		separator := ""
		l.begin = func() { _, _ = out.WriteString(`{"events": [`) }
		l.add = func(event papi.Event) {
			encoded, _ := json.Marshal(f.eventJSON(event)) // only texts and numbers
			_, _ = fmt.Fprintf(out, "%s\n  %s", separator, printable.JSON(encoded))
			separator = ","
		}
		l.end = func(int) { _, _ = out.WriteString("\n]}\n") }
	case "papi":
		return f.papiLister(out)
	default:
		width := terminalWidth(out.stdout)
		l.add = func(event papi.Event) { f.writeLine(out, event, width) }
		l.end = func(total int) {
			if total > 0 && width > 0 {
				out.remark("%s; -e NAME shows one in full, with its statistics and forms",
					counted(total, "line", "lines"))
			}
		}
	}
	return l
}

// passesText is empty if the passes have not been worked out.
func passesText(event papi.Event) string {
	if event.Passes == 0 {
		return ""
	}
	return fmt.Sprint(event.Passes)
}

// isRefused reports whether an event set is known to refuse the event. Only --check asks about its passes.
func (f availFlags) isRefused(event papi.Event) bool {
	return event.Unavailable != "" || f.check && event.Passes > 1
}

// writeNames writes a name for each statistic. Scripts pass them on, so those that
// cannot be counted are left out.
func (f availFlags) writeNames(out *output, event papi.Event) {
	if f.isRefused(event) {
		return
	}
	if f.noqual || event.Stats == nil {
		out.line("%s", f.nameOf(event))
		return
	}
	for _, stat := range event.Stats {
		event.Name.Stat = stat
		out.line("%s", event.Name)
	}
}

// writeLine writes an event on one line. It cuts the description to a terminal's width, unless that is 0.
func (f availFlags) writeLine(out *output, event papi.Event, width int) {
	var notes string
	switch {
	case event.Unavailable != "":
		notes = "[unavailable] "
	case event.Passes > 0:
		notes = "[" + counted(event.Passes, "pass", "passes") + "] "
	}
	name := event.Name.Bare()
	if event.Name.Scope != "" {
		name += ":scope=" + event.Name.Scope
	}
	name = fmt.Sprintf("%-44s  ", name)
	description := []rune(notes + event.Description)
	if space := max(width-len(name), 24); width > 0 && len(description) > space {
		description = append(description[:space-1], '…')
	}
	out.line("%s%s", name, string(description))
}

type eventJSON struct {
	Name        string                 `json:"name"`
	Component   string                 `json:"component"`
	Source      string                 `json:"source"`
	Description string                 `json:"description"`
	Unit        string                 `json:"unit"`
	Stats       []string               `json:"stats,omitempty"`
	Devices     []int                  `json:"devices,omitempty"`
	Scopes      []string               `json:"scopes,omitempty"`
	Dimensions  []eventtable.Dimension `json:"dimensions,omitempty"`
	Passes      int                    `json:"passes,omitempty"`
	Available   bool                   `json:"available"`
	Reason      string                 `json:"reason,omitempty"`
	Category    string                 `json:"category,omitempty"`
	Formula     string                 `json:"formula,omitempty"`
}

func (f availFlags) eventJSON(e papi.Event) eventJSON {
	return eventJSON{
		Name: f.nameOf(e), Component: e.Name.Component, Source: sourceOf(e), Description: e.Description, Unit: e.Unit,
		Stats: e.Stats, Devices: e.Devices, Scopes: e.Scopes, Dimensions: e.Dimensions, Passes: e.Passes,
		Available: e.Unavailable == "", Reason: e.Unavailable, Category: e.Category, Formula: formulaText(e),
	}
}

// writeEventInFull writes all that is known of an event as text, and the other submetrics of its metric.
func writeEventInFull(out *output, event papi.Event, chip string) {
	out.line("%s", event.Name)
	scopes := event.Scopes
	if engine.TakesScope(event, eventtable.ScopeAuto) {
		scopes = append(slices.Clip(scopes), eventtable.ScopeAuto)
	}
	rows := slices.DeleteFunc([][]string{
		{"description", event.Description},
		{"source", sourceOf(event)},
		{"formula", formulaText(event)},
		{"category", event.Category},
		{"unit", event.Unit},
		{"passes", passesText(event)},
		{"unavailable", event.Unavailable},
		{":stat=", joined(event.Stats, ", ")},
		{":device=", joined(event.Devices, ", ")},
		{":scope=", joined(scopes, ", ")},
	}, func(row []string) bool { return row[1] == "" })
	for _, d := range event.Dimensions {
		indices := fmt.Sprintf("0 to %d; all are added up without it", d.Size-1)
		rows = append(rows, []string{":" + d.Name + "=", indices})
	}
	isSibling := papi.Matching(func(other papi.Event) bool {
		return other.Family == event.Family && other.Name.Base != event.Name.Base
	})
	label := "other forms"
	for other, err := range papi.Events(papi.OnChip(chip), papi.InComponent(event.Name.Component), isSibling) {
		if err == nil { // the event itself is known, so an error costs only this list
			rows = append(rows, []string{label, other.Name.Bare()})
			label = ""
		}
	}
	out.table("  ", rows)
}
