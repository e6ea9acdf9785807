package kalman

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

const (
	pointsAtOnce = 64
	pendingCells = 1 << 21
)

// tally gathers the statistics of the Gaussian families. Each wants the moments of
// its regressors and its residual. The means are added as points, and the state's
// covariances are summed first and turned into the family's terms once.
type tally struct {
	*emissions
	stats     network.Stats
	byFamily  []*pending // the last used, which is most often the next
	byKey     map[string]*pending
	pendings  []*pending
	cells     int
	key       []byte
	posterior []float64
	// now and cross serve the caller of add.
	now                        gauss.Normal
	cross, x, scratch, scatter []float64
}

// pending is the steps that share a family, a case and the missing columns.
type pending struct {
	*rule
	gaps
	key     string
	first   int // the node's column in the state, or -1
	normal  *cpd.Normal
	moments *cpd.Moments
	total   float64
	// The normal's mean, and its weights with a row for each regressor, padded.
	offset, slopes []float64
	// The weighted sums of the covariances of the state, the previous one, and both.
	now, before, cross []float64
	points, weights    []float64
}

func (l *stateSpace) newTally(stats network.Stats) *tally {
	return &tally{emissions: l.newEmissions(), stats: stats, byFamily: make([]*pending, len(l.rules)), byKey: map[string]*pending{},
		now: l.NewNormal(), cross: make([]float64, l.Cells())}
}

// expect adds a sequence to a tally, and returns its log-likelihood.
func (l *recursion) expect(t *tally, weight float64, s span) (float64, error) {
	return l.rewind(nil, s, backwardPass{begin: l.startSmoother, visit: func(step int, kernel *gauss.BackwardKernel, next, prev gauss.Belief) error {
		t.now.Set(l.smoother.Posterior(next))
		before := &t.now // a first step has no use for it
		if kernel != nil {
			if err := l.back(step, s.start, kernel, next, prev); err != nil {
				return err
			}
			l.smoother.Cross(t.cross, kernel, next, prev)
			before = l.smoother.Posterior(prev)
		}
		if err := l.goTo(step, s.start, prev); err != nil {
			return err
		}
		t.add(weight, l.assembler, &t.now, before, t.cross)
		if l.emitters == nil {
			return nil
		}
		t.posterior = simd.Zeros(t.posterior, l.combinations)
		t.posterior[l.combination] = weight
		return t.accumulate(t.stats, step, step-s.start, t.posterior)
	}})
}

// add takes the posterior of the step that a has assembled, of the one before, and their covariance.
func (t *tally) add(weight float64, a *assembler, now, before *gauss.Normal, cross []float64) {
	if t.cells > pendingCells {
		t.finish()
	}
	for _, terms := range [2][]*term{a.moves.terms, a.sensors.terms} {
		for _, own := range terms {
			p := t.pendingOf(a, own)
			if p == nil {
				continue
			}
			if own.diagonal {
				t.addDiagonal(p, weight, a.evidenceOn(own), now.Cov)
			} else {
				p.addCovariances(weight, now.Cov, before.Cov, cross)
			}
			t.addPoint(p, weight, a, own, now.Mean, before.Mean)
		}
	}
}

func (p *pending) addCovariances(weight float64, now, before, cross []float64) {
	p.total += weight
	addWeighted(p.now, weight, now)
	if p.before != nil {
		addWeighted(p.before, weight, before)
		addWeighted(p.cross, weight, cross)
	}
}

// addDiagonal adds a step's covariances for a sensor with independent noises, in time
// linear in its columns. It leaves out those between residuals, which such a sensor never learns from.
func (t *tally) addDiagonal(p *pending, weight float64, readings, cov []float64) {
	regressors, size, scatter := len(p.columns), len(p.moments.Mean), p.moments.Scatter
	stride := len(p.offset)
	// Each row of pulled is the covariance of a regressor with the readings' means.
	t.scratch = simd.Zeros(t.scratch, regressors*(regressors+stride))
	among, pulled := t.scratch[:regressors*regressors], t.scratch[regressors*regressors:]
	for j, row := range p.columns {
		for k, column := range p.columns {
			if row >= 0 && column >= 0 {
				among[j*regressors+k] = weight * cov[row*t.Stride+column]
				scatter[j*size+k] += among[j*regressors+k]
			}
		}
	}
	if regressors > 0 {
		simd.Product(pulled, nil, among, p.slopes, regressors, regressors, stride, regressors)
	}
	for i, y := range readings {
		at := regressors + i
		own := &scatter[at]
		if len(scatter) > size {
			own = &scatter[at*size+at]
		}
		if math.IsNaN(y) || p.normal.Var[i] == 0 {
			*own += weight * p.normal.Var[i]
			continue
		}
		for j := range regressors {
			shared := pulled[j*stride+i]
			scatter[j*size+at] -= shared
			scatter[at*size+j] -= shared
			*own += shared * p.slopes[j*stride+i]
		}
	}
}

func addWeighted(sum []float64, weight float64, term []float64) {
	if weight == 1 {
		simd.Add(sum, sum, term)
	} else {
		floats.AddScaled(sum, weight, term)
	}
}

// pendingOf returns nil for a term with nothing to learn from.
func (t *tally) pendingOf(a *assembler, own *term) *pending {
	gaussian, ok := own.CPD.(*cpd.Gaussian)
	if !ok || own.Carried {
		return nil
	}
	t.key = append(t.key[:0], byte(own.family), byte(own.family>>8), byte(own.family>>16), byte(own.c), byte(own.c>>8), byte(own.c>>16), byte(own.c>>24))
	if own.role == sensor {
		missing := 0
		for i, y := range a.evidenceOn(own) {
			if !math.IsNaN(y) {
				continue
			}
			missing++
			if !own.diagonal {
				t.key = append(t.key, byte(i), byte(i>>8))
			}
		}
		if missing == own.dim {
			return nil
		}
	}
	p := t.byFamily[own.family]
	if p == nil || p.key != string(t.key) {
		p = t.byKey[string(t.key)]
	}
	if p == nil {
		p = &pending{rule: own.rule, key: string(t.key), first: -1, normal: &gaussian.Normals[own.c], moments: &t.stats[own.family].Moments[own.c], now: make([]float64, t.Cells())}
		stride, regressors := simd.Pad(own.dim), len(own.columns)
		p.offset, p.slopes = appendRow(nil, stride, 0, p.normal.Mean), make([]float64, regressors*stride)
		gauss.Transpose(p.slopes, stride, p.normal.Weights, regressors, own.dim, regressors)
		if own.role == sensor {
			p.of(a, own)
		} else {
			p.first, p.values = own.first, make([]float64, own.dim)
			p.condition(own.cov, nil)
		}
		if slices.Contains(own.earlier, true) {
			p.before, p.cross = make([]float64, t.Cells()), make([]float64, t.Cells())
		}
		t.byKey[p.key], t.pendings = p, append(t.pendings, p)
		t.cells += 3*t.Cells() + 2*len(own.cov) + len(p.slopes) + pointsAtOnce*len(p.moments.Mean)
	}
	t.byFamily[own.family] = p
	return p
}

func (t *tally) addPoint(p *pending, weight float64, a *assembler, own *term, now, before []float64) {
	stride := simd.Pad(len(p.moments.Mean))
	p.points, p.weights = appendRow(p.points, stride, 0, nil), append(p.weights, weight)
	point := p.points[len(p.points)-stride:]
	x := a.regressors(point[:0], own.rule, now, before)
	residual := point[len(x):][:own.dim]
	t.x = simd.Resize(t.x, len(p.offset))
	simd.Product(t.x, p.offset, x, p.slopes, 1, len(x), len(p.offset), 0)
	if p.first >= 0 {
		copy(residual, now[p.first:])
	} else {
		copy(p.values, a.evidenceOn(own))
		p.complete(residual, t.x)
	}
	for i, variance := range p.normal.Var {
		// Without noise, a residual is only rounding.
		residual[i] -= t.x[i]
		if variance == 0 {
			residual[i] = 0
		}
	}
	if len(p.weights) == pointsAtOnce {
		t.mergePoints(p)
	}
}

func (t *tally) mergePoints(p *pending) {
	count := len(p.weights)
	size := len(p.moments.Mean)
	total := floats.Sum(p.weights)
	if count == 0 {
		return
	}
	stride := simd.Pad(size)
	t.scratch = simd.Resize(t.scratch, (1+count+size)*stride)
	mean := t.scratch[:stride]
	weighted := t.scratch[stride:][:count*stride]
	products := t.scratch[(1+count)*stride:]
	simd.Product(mean, nil, p.weights, p.points, 1, count, stride, 0)
	for j := range mean {
		mean[j] /= max(total, math.SmallestNonzeroFloat64)
	}
	for point := range slices.Chunk(p.points, stride) {
		simd.Sub(point, point, mean)
	}
	simd.ScaleRowsTo(weighted, p.points, p.weights, stride)
	simd.ProductTransposed(products, nil, weighted, p.points, size, count, stride, stride)
	p.moments.Merge(total, mean, t.unpad(p.moments, products, stride))
	p.points, p.weights = p.points[:0], p.weights[:0]
}

// unpad gives a matrix the shape of a scatter.
func (t *tally) unpad(m *cpd.Moments, matrix []float64, stride int) []float64 {
	t.scatter = t.scatter[:0]
	for i := range m.Mean {
		if len(m.Scatter) == len(m.Mean) {
			t.scatter = append(t.scatter, matrix[i*stride+i])
		} else {
			t.scatter = append(t.scatter, matrix[i*stride:][:len(m.Mean)]...)
		}
	}
	return t.scatter
}

// finish moves all that is pending into the statistics.
func (t *tally) finish() {
	for _, p := range t.pendings {
		t.mergePoints(p)
		if p.total > 0 {
			t.mergeCovariances(p)
		}
	}
	clear(t.byFamily)
	clear(t.byKey)
	t.pendings, t.cells = t.pendings[:0], 0
}

func (t *tally) mergeCovariances(p *pending) {
	size := len(p.moments.Mean)
	regressors := len(p.columns)
	dim := len(p.values)
	stride := simd.Pad(size)
	t.scratch = simd.Zeros(t.scratch, 3*size*stride)
	joint := t.scratch[:size*stride]
	change := t.scratch[size*stride:][:size*stride]
	product := t.scratch[2*size*stride:]
	// joint is the covariance of the regressors and the node.
	locate := func(i int) (column int, earlier bool) {
		if i < regressors {
			return p.columns[i], p.earlier[i]
		} else if p.first < 0 {
			return -1, false
		}
		return p.first + i - regressors, false
	}
	for i := range size {
		row, rowEarlier := locate(i)
		for j := 0; row >= 0 && j <= i; j++ {
			switch column, earlier := locate(j); {
			case column < 0:
			case rowEarlier && earlier:
				joint[i*stride+j] = p.before[row*t.Stride+column]
			case rowEarlier:
				joint[i*stride+j] = p.cross[column*t.Stride+row]
			case earlier:
				joint[i*stride+j] = p.cross[row*t.Stride+column]
			default:
				joint[i*stride+j] = p.now[row*t.Stride+column]
			}
			joint[j*stride+i] = joint[i*stride+j]
		}
	}
	// Column i of change gives the i-th of the regressors and the residual in their terms.
	for j := range regressors {
		change[j*stride+j] = 1
	}
	for at, share := range p.shares {
		if i, k := at/dim, at%dim; share != 0 && p.normal.Var[i] != 0 {
			change[(regressors+k)*stride+regressors+i] = share
			for j, weight := range p.normal.Weights[k*regressors:][:regressors] {
				change[j*stride+regressors+i] -= share * weight
			}
		}
	}
	simd.Product(product, nil, joint, change, size, size, stride, stride)
	simd.ProductTransposed(joint, nil, change, product, size, size, stride, stride)
	for i := range dim {
		floats.AddScaled(joint[(regressors+i)*stride+regressors:][:dim], p.total, p.cov[i*dim:][:dim])
	}
	simd.Mirror(joint, size, stride)
	floats.Add(p.moments.Scatter, t.unpad(p.moments, joint, stride))
}
