package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// usualLevel is the probability in a band or an ellipse unless Levels chooses.
	usualLevel = 0.95
	maxLevels  = 9
)

// continuousColumns lists the names that have a mean in a result.
func (s source) continuousColumns() (names []string) {
	for _, name := range s.names {
		if stem, ok := strings.CutSuffix(name, ".mean"); ok {
			names = append(names, stem)
		}
	}
	return names
}

// isContinuous tells whether the chosen node, or else the frame's first, has a mean.
func (s source) isContinuous(node string) bool {
	if node != "" {
		return s.has(node+".mean") || s.discreteNodes() == nil
	}
	first := slices.IndexFunc(s.names, isEstimate)
	return first >= 0 && strings.HasSuffix(s.names[first], ".mean")
}

// continuous returns the chosen name, or else the first that has a mean.
func (s source) continuous(name string) (string, error) {
	names := s.continuousColumns()
	switch {
	case len(names) == 0:
		return "", fmt.Errorf("the %s frame has no x.mean columns, as Filter, Smooth and Predict give; it has %s", s.role, list(s.names))
	case name != "" && !slices.Contains(names, name):
		return "", fmt.Errorf("the %s frame has no mean of %q; it has those of %s", s.role, name, list(names))
	}
	return cmp.Or(name, names[0]), nil
}

// quantile returns the column that holds a quantile of name, or "".
func (s source) quantile(name string, p float64) string {
	for _, column := range s.names {
		if math.Abs(levelOf(column, name)-p) < 1e-9 {
			return column
		}
	}
	return ""
}

// levelOf is 0.025 for the column "x.q2.5" of x, and NaN for one that is no quantile of it.
func levelOf(column, name string) float64 {
	text, ok := strings.CutPrefix(column, name+".q")
	if percent, err := strconv.ParseFloat(text, 64); ok && err == nil {
		return percent / 100
	}
	return math.NaN()
}

// pairedLevels lists the probabilities between the quantiles of name that come in pairs.
func (s source) pairedLevels(name string) (levels []float64) {
	for _, column := range s.names {
		if p := levelOf(column, name); p < 0.5 && s.quantile(name, 1-p) != "" {
			levels = append(levels, 1-2*p)
		}
	}
	return levels
}

// estimate is a continuous column's mean and bands, the widest first, in drawing order.
type estimate struct {
	x, mean []float64
	bands   []band
}

// readEstimate has a band for each of Levels, or else each pair of quantiles, or else each of usual.
func (f *figure) readEstimate(t *timeline, from source, name string, usual ...float64) (e estimate, err error) {
	if paired := from.pairedLevels(name); paired != nil {
		usual = paired[:min(len(paired), maxLevels)]
	}
	e.x = t.x
	if e.mean, err = t.numbers(from, name+".mean"); err != nil {
		return e, err
	}
	var sd []float64
	if from.has(name + ".sd") {
		if sd, err = t.numbers(from, name+".sd"); err != nil {
			return e, err
		}
	}
	for _, level := range f.levelsOr(usual...) {
		b := band{name: percent(level), x: t.x}
		switch low, high := from.quantile(name, (1-level)/2), from.quantile(name, (1+level)/2); {
		case low != "" && high != "":
			if b.low, err = t.numbers(from, low); err == nil {
				b.high, err = t.numbers(from, high)
			}
		case sd == nil:
			_, err = from.index(name + ".sd")
		default:
			b.low, b.high = normalBand(e.mean, sd, level)
		}
		e.bands = append(e.bands, b)
		if err != nil {
			return e, err
		}
	}
	for i := range sd {
		if math.IsInf(sd[i], 1) {
			e.mean[i] = math.NaN() // nothing is known yet, and the mean is arbitrary
		}
	}
	return e, nil
}

func normalBand(mean, sd []float64, level float64) (low, high []float64) {
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	low, high = make([]float64, len(mean)), make([]float64, len(mean))
	for i := range mean {
		low[i], high[i] = mean[i]-z*sd[i], mean[i]+z*sd[i]
	}
	return low, high
}

func percent(level float64) string { return strconv.FormatFloat(100*level, 'g', 6, 64) + "%" }

// reach returns the ends of the range that the bands deserve, given the lines that
// are drawn: a wide start must not flatten the rest.
func (e estimate) reach(lines [][]float64) []float64 {
	if len(e.bands) == 0 {
		return nil
	}
	widest := e.bands[0]
	var widths []float64
	for i := 0; i < len(e.x); i += 1 + len(e.x)/maxSlots {
		if width := widest.high[i] - widest.low[i]; finite(width) {
			widths = append(widths, width)
		}
	}
	low, high := extent(math.Inf(-1), widest.low, widest.high)
	slices.Sort(widths)
	if len(widths) == 0 {
		return nil
	}
	least, most := extent(math.Inf(-1), lines...)
	room := 3 * max(most-least, widths[len(widths)/2])
	return []float64{max(low, least-room), min(high, most+room)}
}
