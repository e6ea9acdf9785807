package structure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Limits, far above real use.
const (
	MaxStates   = 256
	MaxFeatures = 5000
	maxCells    = 1 << 31
	minRows     = 10
)

// Table holds the steps at which every node is known at every lag.
type Table struct {
	Rows  int
	nodes int
	// By feature:
	names  []string
	sizes  []int       // the number of states, or 0 if continuous
	states [][]uint8   // of a discrete feature
	values [][]float64 // of a continuous one, standardised
	// logScales is the log of what each continuous feature was divided by.
	logScales []float64
	ties      []ties // of a continuous one

	products []float64 // features×features mean products of the continuous ones
	xLogX    []float64 // of each count
	marks    marks
	// task aborts the summaries and the scores when it is cancelled.
	task *task.Task
}

// NewTable lays out the scalar and discrete nodes of net at lags from 0 to maxLag.
func NewTable(net *network.Network, data *evidence.Data, maxLag int, running *task.Task) (*Table, error) {
	nodes := len(net.Variables)
	features := nodes * (maxLag + 1)
	if features > MaxFeatures || features*data.Steps() > maxCells {
		return nil, fmt.Errorf("%d nodes at %d lags over %d steps are too many: the limits are %d nodes times lags, and %d times steps", nodes, maxLag+1, data.Steps(), MaxFeatures, maxCells)
	}
	steps := completeSteps(data, maxLag)
	if len(steps) < minRows {
		return nil, fmt.Errorf("only %d steps have every node known then and in the %d steps before, and at least %d are needed", len(steps), maxLag, minRows)
	}
	t := &Table{task: running, Rows: len(steps), nodes: nodes, states: make([][]uint8, features), values: make([][]float64, features), logScales: make([]float64, features)}
	for f := range features {
		running.AbortIfCancelled()
		node, lag := f%nodes, f/nodes
		t.names = append(t.names, net.ParentName(network.Parent{Variable: node, Lag: lag}))
		t.sizes = append(t.sizes, len(net.Variables[node].States))
		if series := &data.Series[node]; t.sizes[f] > 0 {
			states := make([]uint8, len(steps))
			for row, step := range steps {
				states[row] = uint8(series.States[step-lag])
			}
			t.states[f] = states
		} else {
			t.values[f] = gather(series.Values, steps, lag)
		}
	}
	t.xLogX = make([]float64, t.Rows+1)
	for n := 2; n <= t.Rows; n++ {
		t.xLogX[n] = float64(n) * math.Log(float64(n))
	}
	t.prepare()
	t.findTies(data)
	return t, nil
}

func completeSteps(data *evidence.Data, maxLag int) []int {
	gaps := make([]bool, data.Steps())
	for _, series := range data.Series {
		for step := 0; !series.Complete && step < len(gaps); step++ {
			gaps[step] = gaps[step] || series.States != nil && series.States[step] < 0 || series.Values != nil && math.IsNaN(series.Values[step])
		}
	}
	steps := make([]int, 0, len(gaps))
	for sequence := range data.Sequences() {
		known := 0
		for step := data.Bounds[sequence]; step < data.Bounds[sequence+1]; step++ {
			known++
			if gaps[step] {
				known = 0
			} else if known > maxLag {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func gather[T any](from []T, rows []int, lag int) []T {
	if from == nil {
		return nil
	}
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = from[row-lag]
	}
	return gathered
}

// prepare standardises the continuous features, so that their units do not
// matter, and takes the summaries that most scores need.
func (t *Table) prepare() {
	features := len(t.sizes)
	if slices.Contains(t.sizes, 0) {
		t.products = make([]float64, features*features)
	}
	for f, values := range t.values {
		if values == nil {
			continue
		}
		t.task.AbortIfCancelled()
		floats.AddConst(-values[0], values) // makes a constant column exactly 0
		floats.AddConst(-stat.Mean(values, nil), values)
		if scale := floats.Norm(values, 2) / math.Sqrt(float64(t.Rows)); scale > 0 {
			floats.Scale(1/scale, values)
			t.logScales[f] = math.Log(scale)
		}
		for g, other := range t.values[:f+1] {
			if other != nil {
				product := floats.Dot(values, other) / float64(t.Rows)
				t.products[f*features+g], t.products[g*features+f] = product, product
			}
		}
	}
	t.marks = newMarks(t)
}

func (t *Table) resample(rng *rand.Rand) *Table {
	rows := make([]int, t.Rows)
	for i := range rows {
		rows[i] = rng.IntN(t.Rows)
	}
	drawn := *t
	drawn.states = slices.Clone(t.states)
	drawn.values = slices.Clone(t.values)
	drawn.logScales = slices.Clone(t.logScales)
	for f := range t.sizes {
		drawn.states[f], drawn.values[f] = gather(t.states[f], rows, 0), gather(t.values[f], rows, 0)
	}
	drawn.prepare()
	return &drawn
}

// split parts a set of features by kind, and counts the discrete ones' combinations of states.
func (t *Table) split(set []int) (discrete, continuous []int, cases float64) {
	cases = 1
	for _, f := range set {
		if t.sizes[f] > 0 {
			discrete, cases = append(discrete, f), cases*float64(t.sizes[f])
		} else {
			continuous = append(continuous, f)
		}
	}
	return discrete, continuous, cases
}

// blockRows is how many rows are numbered at a time, so that they stay in the cache.
const blockRows = 1024

// eachCase numbers each row's combination of the features' states, the last
// fastest, and hands the numbers over a block at a time.
func (t *Table) eachCase(discrete []int, visit func(first int, cases []int32)) {
	buffer := make([]int32, min(blockRows, t.Rows))
	for first := 0; first < t.Rows; first += blockRows {
		cases := buffer[:min(blockRows, t.Rows-first)]
		clear(cases)
		for _, f := range discrete {
			size := int32(t.sizes[f])
			for i, state := range t.states[f][first:][:len(cases)] {
				cases[i] = cases[i]*size + int32(state)
			}
		}
		visit(first, cases)
	}
}

func (t *Table) count(discrete []int, cells int) []int32 {
	counts := make([]int32, cells)
	t.eachCase(discrete, func(_ int, cases []int32) {
		for _, c := range cases {
			counts[c]++
		}
	})
	return counts
}
