package eventtable

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxNameLength is the most bytes that an event's name may have.
const MaxNameLength = 1024

// stats are the statistics of NVIDIA's metrics: the roll-ups of a counter, and the submetrics of a ratio.
var stats = []string{"avg", "max", "min", "sum", "max_rate", "pct", "ratio"}

var componentsByPrefix = map[string]string{
	"cuda": CUDA, "musa": MUSA, "rocp_sdk": ROCm, "rocm": ROCm, "gpu": AnyGPU, "perf_event": CPU,
}

// Parse takes a name apart. It checks the spelling, not whether the event exists.
// Blanks and a byte-order mark around the name are ignored, and so is the letter
// case of prefixes and qualifiers.
func Parse(text string) (Name, error) {
	if len(text) > MaxNameLength {
		return Name{}, fmt.Errorf("event name %.40q... has %d bytes; the limit is %d", text, len(text), MaxNameLength)
	}
	name, err := parse(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")))
	if err != nil {
		return Name{}, fmt.Errorf("event name %q: %w", text, err)
	}
	return name, nil
}

func parse(text string) (Name, error) {
	if parseOwn := ownGrammarOf(text); parseOwn != nil {
		return parseOwn(text)
	}
	component, rest, err := cutComponent(text)
	if err != nil {
		return Name{}, err
	}
	if component == CPU && mayBeModelEvent(text, rest) {
		return parseModelEvent(rest)
	}
	parts := strings.Split(rest, ":")
	legacyAPI := ""
	if component == CUDA {
		legacyAPI, parts = cutLegacyAPI(parts)
	}
	name := Name{Component: component, Base: parts[0], Device: NoDevice}
	if err := checkBase(name.Base); err != nil {
		return Name{}, err
	}
	if component == CUDA {
		name.Base, name.Stat, err = cutStat(name.Base)
		if err != nil {
			return Name{}, err
		}
	}
	// PAPI 6 put "metric:" before PerfWorks metrics too, and there it means nothing.
	if !looksLikeNVIDIAMetric(strings.TrimLeft(name.Base, "_")) {
		name.Base = legacyAPI + name.Base
	}
	err = name.setQualifiers(parts[1:])
	return name, err
}

// cutLegacyAPI takes a leading "metric" or "event" off the parts of a name, and returns it as
// OldMetric or OldEvent. It is the base name itself if only qualifiers follow.
func cutLegacyAPI(parts []string) (api string, rest []string) {
	api = strings.ToLower(parts[0]) + ":"
	if (api == OldMetric || api == OldEvent) && len(parts) > 1 && !strings.Contains(parts[1], "=") {
		return api, parts[1:]
	}
	return "", parts
}

// looksLikeNVIDIAMetric looks for the two underscores that follow the unit in every PerfWorks metric.
func looksLikeNVIDIAMetric(text string) bool { return strings.Contains(text, "__") }

// cutComponent takes the prefix off a name, or guesses the component of a name that has none.
func cutComponent(text string) (component, rest string, err error) {
	prefix, rest, prefixed := strings.Cut(text, ":::")
	if prefixed {
		component = componentsByPrefix[strings.ToLower(prefix)]
		if component == "" {
			return "", "", fmt.Errorf("no component is called %q; cuda:::, musa:::, rocp_sdk:::, gpu:::, perf::, "+
				"nvml:::, rocm_smi:::, rapl::: and powercap::: are the prefixes", prefix)
		}
		text = rest
	}
	// Two colons follow the name of a CPU's monitoring unit, as in "perf::CYCLES" or "skl::UOPS".
	unit, rest, hasUnit := strings.Cut(text, "::")
	switch {
	case hasUnit && strings.EqualFold(unit, "perf") && (!prefixed || component == CPU):
		return CPU, rest, nil
	case hasUnit && (!prefixed || component == CPU):
		return CPU, text, checkUnit(unit)
	case prefixed:
		return component, text, nil
	case looksLikeNVIDIAMetric(text), strings.Contains(strings.ToLower(text), ":device="),
		hasPrefixFold(text, cudaPresetPrefix):
		// PAPI needed no prefix before 7.3.
		return CUDA, text, nil
	default:
		return CPU, text, nil
	}
}

func checkBase(base string) error {
	if base == "" {
		return errors.New("the name is empty")
	}
	for _, r := range base {
		letterOrDigit := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if r == ',' {
			return errors.New("it has a comma; give each event as a name of its own")
		}
		if !letterOrDigit && !strings.ContainsRune("_.-", r) {
			return fmt.Errorf("it has %q, but a name has only letters, digits, '_', '.' and '-'", r)
		}
	}
	if slices.Contains(strings.Split(base, "."), "") {
		return errors.New("it has a stray dot")
	}
	return nil
}

// cutStat takes the statistic out of a metric in NVIDIA's spelling: "a__b.sum.per_second" gives
// "a__b.per_second" and "sum".
func cutStat(metric string) (base, stat string, err error) {
	var kept []string
	for i, part := range strings.Split(metric, ".") {
		switch {
		case i == 0 || !slices.Contains(stats, part):
			kept = append(kept, part)
		case stat != "":
			return "", "", fmt.Errorf("it has two statistics, %s and %s", stat, part)
		default:
			stat = part
		}
	}
	return strings.Join(kept, "."), stat, nil
}
