package gauss

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// ErrOverflow means that a mean or a variance has grown past all floats.
var ErrOverflow = errors.New("the state's mean or variance overflows")

// Contradiction is a reading without noise that differs from its certain value.
type Contradiction struct{ Sensor, Reading int }

func (*Contradiction) Error() string { return "a reading contradicts what is certain" }

// rounding is the share of its terms under which an sd counts as 0.
const rounding = 1e-13

// squareRoot takes steps in square-root form. Its columns are the state, then, for
// a backward kernel, the coordinates of the previous belief, then one sensor's readings.
//
// A singular covariance has many roots, and a backward kernel must find the very root that the
// filter found. So nothing that is done to the state's columns depends on the tracked ones.
type squareRoot struct {
	Space
	sources
	rooter  Rooter
	tracked int       // the number of columns for the previous belief
	mean    []float64 // of every column
	// sds and sizes bound the terms that make up each column's sd and mean.
	sds, sizes []float64
	// strict means that what is left of an sd after conditioning may be only rounding,
	// as after a reading without noise. Otherwise even a tiny remainder is real.
	strict bool
	// drifted means that a reading which was certain differed from its prediction by more than
	// fresh rounding. errors then has the sources of the rounding in the mean; see realign.
	drifted bool
	errors  rows
	// tails holds the tracked columns of each row of the new root.
	tails, scratch, before []float64
}

func (c *squareRoot) step(next, prev Belief, system *System) (float64, error) {
	c.predict(prev, system, false, lacksNoise(system))
	loglik, err := c.observe(system)
	if err == nil && c.drifted {
		loglik, err = c.realign(prev, system)
	}
	if err != nil {
		return 0, err
	}
	c.triangulate(next)
	if !(math.Abs(floats.Sum(next[:c.Cells()+c.Stride])) <= math.MaxFloat64) || math.IsNaN(loglik) {
		return 0, ErrOverflow
	}
	c.relax(next)
	return loglik, nil
}

func lacksNoise(system *System) bool {
	return slices.ContainsFunc(system.Sensors, func(s *Sensor) bool {
		return s.floors[0] == 0 && slices.ContainsFunc(s.Values, func(y float64) bool { return !math.IsNaN(y) })
	})
}

// load adds a belief's sources, each multiplied by scale.
func (c *squareRoot) load(b Belief, scale float64) {
	root := b[:c.Cells()]
	if !c.isRoot(b) {
		c.scratch, _ = c.rooter.Append(c.scratch[:0], c.Stride, root, c.N, c.Stride)
		root = c.scratch
	}
	for i := range len(root) / c.Stride {
		source, into := c.row(root, i)[:c.N], &c.finite
		if c.isRoot(b) && source[i] == 0 {
			continue
		} else if c.isRoot(b) && c.kinds(b)[i] == diffuseRow {
			into = &c.diffuse
		}
		row := into.add()
		floats.ScaleTo(row[:c.N], scale, source)
		if c.tracked > 0 && c.isRoot(b) {
			row[c.N+i] = 1
		} else if c.tracked > 0 {
			copy(row[c.N:], source)
		}
	}
}

func (c *squareRoot) begin(track bool, readings int) {
	c.tracked = 0
	if track {
		c.tracked = c.N
	}
	c.reset(c.N + c.tracked + readings)
	c.drifted = false
	c.errors = rows{c.errors.cells[:0], c.finite.width}
	c.mean = simd.Resize(c.mean, c.finite.width)
	c.sds = simd.Resize(c.sds, c.N)
	c.sizes = simd.Resize(c.sizes, c.N)
	clear(c.mean)
	clear(c.sds)
	clear(c.sizes)
}

func (c *squareRoot) predict(prev Belief, system *System, track, strict bool) {
	t, readings := &system.Transition, 0
	for _, sensor := range system.Sensors {
		readings = max(readings, sensor.Size)
	}
	c.begin(track, readings)
	c.load(prev, 1)
	c.strict, c.before = strict, c.before[:0]
	for j := range c.N {
		c.before = append(c.before, c.finite.norm(j))
	}
	for i := range c.N {
		c.sds[i], c.sizes[i] = c.bound(t, i, c.before)+math.Sqrt(t.cov[i*(c.Stride+1)]), c.bound(t, i, c.Mean(prev))+math.Abs(t.Offset[i])
	}
	c.push(t, 0, c.Mean(prev))
	c.dropRounding()
}

// dropRounding makes certain the columns whose sd has cancelled.
func (c *squareRoot) dropRounding() {
	for j, sd := range c.sds {
		if sd > 0 && c.finite.norm(j) <= rounding*sd {
			c.finite.clearColumn(j)
		}
	}
}

// isolate removes the one source that is left to affect a column, and returns it with
// its kind, or nil if the column is certain. sd bounds the terms of the column's sd,
// and exact says that it may have cancelled.
func (c *squareRoot) isolate(column int, sd float64, exact bool) ([]float64, float64) {
	if c.isolateDiffuse(column) {
		for j, x := range c.pivot[:c.N] {
			c.sds[j] += math.Abs(x / c.pivot[column] * sd)
		}
		c.absorb(column)
		return c.pivot, diffuseRow
	}
	if !exact {
		sd = 0
	}
	if !c.isolateFinite(column, rounding*sd) {
		return nil, finiteRow
	}
	return c.pivot, finiteRow
}

// bound returns the sum of the sizes of the terms of a map's i-th result.
func (c *squareRoot) bound(m *Map, i int, xs []float64) float64 {
	sum := 0.0
	for j, weight := range c.row(m.Weights, i)[:c.N] {
		sum += math.Abs(weight * xs[j])
	}
	return sum
}

// push sets the columns from an offset on to a map of the state, and adds its noise.
func (c *squareRoot) push(m *Map, offset int, mean []float64) {
	count := c.finite.count()
	c.scratch = simd.Resize(c.scratch, (count+1)*m.Stride)
	simd.Product(c.scratch[m.Stride:], nil, c.finite.cells, m.transposed, count, c.N, m.Stride, c.finite.width)
	for i := range count {
		copy(c.finite.at(i)[offset:], c.scratch[(i+1)*m.Stride:][:m.Size])
	}
	for i := range c.diffuse.count() {
		row := c.diffuse.at(i)
		Carry(c.scratch[:m.Size], row[:c.N], m.transposed, m.Stride)
		copy(row[offset:], c.scratch[:m.Size])
	}
	for i := range c.errors.count() {
		row := c.errors.at(i)
		simd.Product(c.scratch, nil, row, m.transposed, 1, c.N, m.Stride, 0)
		copy(row[offset:], c.scratch[:m.Size])
	}
	c.Apply(m, c.scratch, mean)
	copy(c.mean[offset:], c.scratch[:m.Size])
	c.finite.addAll(m.Noise, m.Stride, m.Size, offset)
	c.diffuse.addAll(m.Diffuse, m.Stride, m.Size, offset)
}

func (c *squareRoot) observe(system *System) (loglik float64, err error) {
	offset := c.N + c.tracked
	for i, sensor := range system.Sensors {
		simd.Fill(sensor.Innovations, math.NaN())
		pushed := false
		for j, y := range sensor.Values {
			if math.IsNaN(y) {
				continue
			}
			if !pushed {
				c.push(&sensor.Map, offset, c.mean)
				pushed = true
			}
			term, possible := c.read(sensor, j, offset+j)
			loglik += term
			if !possible {
				return 0, &Contradiction{i, j}
			}
		}
		if pushed {
			c.finite.prune(c.N, &c.idle)
		}
	}
	if c.strict {
		c.dropRounding()
	}
	return loglik, nil
}

// read conditions on one reading, which a column predicts.
func (c *squareRoot) read(sensor *Sensor, j, column int) (loglik float64, possible bool) {
	y, sd := sensor.Values[j], c.bound(&sensor.Map, j, c.sds)+math.Sqrt(sensor.cov[j*(sensor.Stride+1)])
	residual := y - c.mean[column]
	pivot, kind := c.isolate(column, sd, sensor.floors[j] == 0)
	if pivot == nil {
		size := math.Abs(y) + math.Abs(sensor.Offset[j]) + c.bound(&sensor.Map, j, c.mean) + c.bound(&sensor.Map, j, c.sizes)
		c.drifted = c.drifted || math.Abs(residual) > freshRounding*(size+sd)
		c.correct(column, residual, size)
		if sensor.Pins != nil {
			c.mean[sensor.Pins[j]] = y
		}
		return 0, math.Abs(residual) <= 1e-9*(size+sd)
	}
	z := residual / pivot[column]
	floats.AddScaled(c.mean, z, pivot)
	c.errors.eliminate(column, pivot)
	if sensor.Pins != nil {
		c.mean[sensor.Pins[j]] = y
		c.finite.clearColumn(sensor.Pins[j])
	}
	if c.tracked > 0 {
		return 0, true // a backward kernel has no use for the likelihood
	}
	loglik = -logTwoPi/2 - math.Log(math.Abs(pivot[column]))
	if kind == diffuseRow {
		return loglik, true
	}
	if sensor.Innovations != nil {
		sensor.Innovations[j] = math.Copysign(z, residual)
	}
	return loglik - z*z/2, true
}

// triangulate moves the sources of the state into a belief. Those that remain
// affect only tracked columns.
func (c *squareRoot) triangulate(next Belief) {
	clear(next)
	copy(c.Mean(next), c.mean[:c.N])
	c.tails = simd.Resize(c.tails, c.tracked*c.Stride)
	clear(c.tails)
	for j := range c.N {
		pivot, kind := c.isolate(j, c.sds[j], c.strict)
		c.kinds(next)[j] = kind
		if pivot == nil {
			continue
		}
		copy(c.row(next, j)[j:], pivot[j:c.N])
		if c.tracked > 0 {
			copy(c.row(c.tails, j), pivot[c.N:][:c.N])
		}
	}
}

// relax returns a root to the fast form if its covariance is well conditioned.
func (c *squareRoot) relax(b Belief) {
	for j, kind := range c.kinds(b) {
		whole := 0.0
		for at := j; at <= j*(c.Stride+1); at += c.Stride {
			whole += b[at] * b[at]
		}
		if own := b[j*(c.Stride+1)]; kind == diffuseRow || !(own*own > 100*leastShare*whole && whole > leastVariance) {
			return
		}
	}
	c.scratch = append(c.scratch[:0], b[:c.Cells()]...)
	simd.ProductTransposed(b[:c.Cells()], nil, c.scratch, c.scratch, c.N, c.N, c.Stride, c.Stride)
	clear(c.kinds(b))
}

// Mix sets dst to the Gaussian with the mean and covariance of a mixture, whose
// weights sum to 1. A part of weight 0 is not read.
func (f *Filter) Mix(dst Belief, parts []Belief, weights []float64) {
	if i := slices.Index(weights, 1); i >= 0 {
		copy(dst, parts[i])
		return
	}
	clear(dst)
	mean, cov, fast := f.Mean(dst), dst[:f.Cells()], true
	// Summing distances keeps a value on which the parts agree to the last bit.
	heaviest := f.Mean(parts[floats.MaxIdx(weights)])
	for i, weight := range weights {
		if weight > 0 {
			floats.AddScaled(mean, weight, floats.SubTo(f.vector, f.Mean(parts[i]), heaviest))
			fast = fast && !f.isRoot(parts[i])
		}
	}
	floats.Add(mean, heaviest)
	gap := func(i int) []float64 {
		floats.SubTo(f.vector, f.Mean(parts[i]), mean)
		floats.Scale(math.Sqrt(weights[i]), f.vector)
		return f.vector
	}
	for i, weight := range weights {
		if fast && weight > 0 {
			floats.AddScaled(cov, weight, parts[i][:f.Cells()])
			simd.Product(cov, cov, gap(i), f.vector, f.N, 1, f.Stride, 1)
		}
	}
	if fast && f.factor(cov) > leastShare {
		return
	}
	c := &f.squareRoot
	c.begin(false, 0)
	copy(c.mean, mean)
	for i, weight := range weights {
		if weight > 0 {
			c.load(parts[i], math.Sqrt(weight))
			copy(c.finite.add(), gap(i))
		}
	}
	c.triangulate(dst)
	c.relax(dst)
}
