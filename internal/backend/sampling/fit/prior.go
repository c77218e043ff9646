package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// These are standard deviations, as multiples of a rate.
const (
	// classSpread is that between the classes of one kernel, and shapeSpread that along one launch.
	classSpread = 0.5
	shapeSpread = 0.6
	// idleSpread is that of an idle GPU that no sample shows, and gapSpread that of the gaps about the idle rate.
	idleSpread = 0.25
	gapSpread  = 0.05
)

// rateFloor is added to a rate that sets the size of a deviation, so that a class which counts nothing has one too.
// A larger floor lets such a class take counts from its neighbours.
const rateFloor = 0.02

// refinementFloor is the same for a class's shape. A kernel that counts little may count all of it in one burst.
const refinementFloor = 0.1

// prior says what the coefficients are likely to be before the samples are seen. It decides only what the samples
// leave open, and its width then becomes the error. Rates are in units of the batch's mean rate.
type prior struct {
	mean []float64
	// own is the standard deviation of each coefficient apart from its family.
	own []float64
	// seeds has that of each coefficient's own deviation.
	seeds    []uint64
	families []family
}

// scales are the rates that can be read off the samples without a fit.
type scales struct {
	// usual is the mean rate of a launch, and peak the highest of that and the rates of the samples with launches.
	usual, peak float64
	// idle is the rate of an idle GPU, with its standard deviation.
	idle, idleDeviation float64
}

func newScales(d *design, counts []float64) scales {
	var idleRates []float64
	var peak, length, busy float64
	for i, equation := range d.equations {
		rate := counts[i] / equation.length
		if len(equation.pieces) == 0 {
			idleRates = append(idleRates, max(rate, 0))
			continue
		}
		peak = max(peak, rate)
		length += equation.length
		for _, piece := range equation.pieces {
			if piece.row != Outside {
				busy += piece.time
			}
		}
	}
	s := scales{idleDeviation: idleSpread}
	if len(idleRates) > 0 {
		// Samples without launches may only lack their records, so the lowest is trusted most.
		const leastDeviation = 0.001
		s.idle = min(slices.Min(idleRates), 1)
		s.idleDeviation = min(leastDeviation+quantile(idleRates, 0.5), idleSpread)
	}
	s.usual = max(s.idle+(1-s.idle)*length/max(busy, 1), 1)
	s.peak = max(peak, s.usual)
	return s
}

// family is the classes of one kernel. Their rates share one deviation from the mean.
type family struct {
	// The classes are those from first up to end.
	first, end int
	shared     float64
}

// newPrior returns the prior for a design. rates has the coefficients of the first pass, or is nil in that pass.
func newPrior(d *design, scales scales, rates []float64) *prior {
	if rates == nil {
		// A short kernel can count much faster than any whole sample does.
		rates = slices.Repeat([]float64{4 * scales.peak}, d.columns)
	}
	p := &prior{mean: make([]float64, d.columns), own: make([]float64, d.columns), seeds: make([]uint64, d.columns)}
	p.set(idleClass, idleClass, scales.idle, scales.idleDeviation)
	p.set(gapClass, gapClass, scales.idle, gapSpread)
	for first := restClass; first < len(d.classes); {
		end := first + 1
		for end < len(d.classes) && d.classes[end].kernel == d.classes[first].kernel {
			end++
		}
		highest := slices.Max(rates[first:end])
		typical := typicalRate(d.classes[first:end], rates[first:end])
		p.families = append(p.families, family{first, end, max(scales.peak, highest)})
		for column := first; column < end; column++ {
			p.set(column, d.classes[column].seed, scales.usual, classSpread*(typical+rateFloor*scales.usual))
			p.setRefinements(&d.classes[column], rates[column]+refinementFloor*scales.usual)
		}
		first = end
	}
	return p
}

// typicalRate is the root mean square of the rates of a kernel's classes, over their time. The rate of a short class
// is uncertain, and would widen its own prior if it weighed more.
func typicalRate(classes []class, rates []float64) float64 {
	var time, squares float64
	for i, class := range classes {
		time += class.lengths.sum
		squares += class.lengths.sum * square(rates[i])
	}
	if time == 0 {
		return slices.Max(rates)
	}
	return math.Sqrt(squares / time)
}

func (p *prior) set(column int, seed uint64, mean, deviation float64) {
	p.seeds[column], p.mean[column], p.own[column] = mix(seed, 1), mean, deviation
}

func (p *prior) setRefinements(class *class, rate float64) {
	if class.perLaunch != 0 {
		p.set(class.perLaunch, mix(class.seed, -1), 0, rate)
	}
	if class.shape != 0 {
		for k := range shapeTerms {
			p.set(class.shape+k, mix(class.seed, k), 0, shapeSpread*rate)
		}
	}
}

// precision returns the inverse of the covariance.
func (p *prior) precision() *mat.SymDense {
	precision := mat.NewSymDense(len(p.own), nil)
	for column, deviation := range p.own {
		precision.SetSym(column, column, 1/(deviation*deviation))
	}
	// The classes of a family have the same own deviation, so Sherman and Morrison's formula inverts their block.
	for _, family := range p.families {
		own, shared := p.own[family.first], family.shared
		tie := 1 / (own * own) / (own*own/(shared*shared) + float64(family.end-family.first))
		for a := family.first; a < family.end; a++ {
			for b := a; b < family.end; b++ {
				precision.SetSym(a, b, precision.At(a, b)-tie)
			}
		}
	}
	return precision
}
