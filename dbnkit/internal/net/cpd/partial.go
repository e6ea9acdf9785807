package cpd

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// partial is a Normal seen through the columns that are present at a step.
type partial struct {
	present  []int
	singular bool
	constant float64 // the log density at the mean
	// whiten maps the present residuals to standard normals: a lower triangle,
	// or only its diagonal for a diagonal covariance.
	whiten []float64
	// loading is the covariance of each column with those standard normals; nil
	// for a diagonal covariance.
	loading []float64
	normal  *Normal
}

func presentIn(y []float64) []int {
	var present []int
	for i, v := range y {
		if !math.IsNaN(v) {
			present = append(present, i)
		}
	}
	return present
}

func (n *Normal) through(present []int) *partial {
	k := len(present)
	p := &partial{present: present, normal: n, constant: -0.5 * float64(k) * math.Log(2*math.Pi)}
	if n.Cov == nil || k == 0 {
		for _, i := range present {
			p.whiten = append(p.whiten, 1/math.Sqrt(n.Var[i]))
			p.constant -= 0.5 * math.Log(n.Var[i])
			p.singular = p.singular || n.Var[i] == 0
		}
		return p
	}
	p.whiten = make([]float64, k*k)
	for a, i := range present {
		for b, j := range present[:a+1] {
			p.whiten[a*k+b] = n.Covariance(i, j)
		}
	}
	root, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: k, Stride: k, Data: p.whiten})
	for a, i := range present {
		pivot := p.whiten[a*k+a]
		p.constant -= math.Log(pivot)
		ok = ok && pivot*pivot > 1e-15*n.Var[i]
	}
	p.singular = !ok || !lapack64.Trtri(root)
	if p.singular {
		return p
	}
	p.loading = make([]float64, len(n.Mean)*k)
	for i := range n.Mean {
		for a := range k {
			for b, j := range present[:a+1] {
				p.loading[i*k+a] += p.whiten[a*k+b] * n.Covariance(i, j)
			}
		}
	}
	return p
}

// independent returns those of some columns that determine the rest of them.
func (n *Normal) independent(columns []int) (kept []int) {
	var cov []float64
	for _, i := range columns {
		for _, j := range columns {
			cov = append(cov, n.Covariance(i, j))
		}
	}
	_, pivots := new(gauss.Rooter).Append(nil, len(columns), cov, len(columns), len(columns))
	for _, pivot := range pivots {
		kept = append(kept, columns[pivot])
	}
	return kept
}

// whitening returns a cell of whiten's lower triangle.
func (p *partial) whitening(a, b int) float64 {
	switch {
	case p.loading != nil:
		return p.whiten[a*len(p.present)+b]
	case a == b:
		return p.whiten[a]
	}
	return 0
}

// standardize returns the a-th standard normal of a residual.
func (p *partial) standardize(a int, residual []float64) float64 {
	if p.loading == nil {
		return p.whiten[a] * residual[p.present[a]]
	}
	z := 0.0
	for b, w := range p.whiten[a*len(p.present):][:a+1] {
		z += w * residual[p.present[b]]
	}
	return z
}

func (p *partial) logDensity(residual []float64) float64 {
	squares := 0.0
	for a := range p.present {
		z := p.standardize(a, residual)
		squares += z * z
	}
	return p.constant - 0.5*squares
}

// fill replaces the NaNs of residual by their conditional means.
func (p *partial) fill(residual []float64) {
	for i, r := range residual {
		if !math.IsNaN(r) {
			continue
		}
		residual[i] = 0
		for a := 0; p.loading != nil && a < len(p.present); a++ {
			residual[i] += p.loading[i*len(p.present)+a] * p.standardize(a, residual)
		}
	}
}

// covariance returns the conditional covariance of two missing columns.
func (p *partial) covariance(i, j int) float64 {
	if p.loading == nil {
		return p.normal.Covariance(i, j)
	}
	k := len(p.present)
	return p.normal.Covariance(i, j) - floats.Dot(p.loading[i*k:][:k], p.loading[j*k:][:k])
}

// addCovariance adds weight times the conditional covariance of y's missing
// columns to a matrix with rows stride apart.
func (p *partial) addCovariance(matrix []float64, stride int, weight float64, y []float64) {
	for i, v := range y {
		for j := 0; math.IsNaN(v) && j < len(y); j++ {
			if math.IsNaN(y[j]) {
				matrix[i*stride+j] += weight * p.covariance(i, j)
			}
		}
	}
}

// pattern is the views of several Normals through the same columns.
type pattern struct {
	views []*partial
	bank  *bank // made when first needed
}

func viewsOf(normals []Normal, present []int) []*partial {
	views := make([]*partial, len(normals))
	for c := range views {
		views[c] = normals[c].through(present)
	}
	return views
}

// patterns caches the views of several Normals, by which columns are missing.
type patterns struct {
	normals []Normal
	seen    map[string]*pattern
	key     []byte
}

func (ps *patterns) at(y []float64) *pattern {
	const mostCells = 1 << 22
	ps.key = ps.key[:0]
	for _, v := range y {
		mark := byte('+')
		if math.IsNaN(v) {
			mark = '-'
		}
		ps.key = append(ps.key, mark)
	}
	if found, ok := ps.seen[string(ps.key)]; ok {
		return found
	}
	if ps.seen == nil || len(ps.seen)*len(ps.normals)*len(y)*len(y) > mostCells {
		ps.seen = map[string]*pattern{}
	}
	made := &pattern{views: viewsOf(ps.normals, presentIn(y))}
	ps.seen[string(ps.key)] = made
	return made
}

// condition fills mean and cov, whose rows are stride apart, with the moments of
// n given what is present of y, and returns the log density of that. With stride
// 0, cov takes only the variances.
func (n *Normal) condition(mean, cov []float64, stride int, x, y []float64) (logDensity float64) {
	// Where no present column bears on a missing one, nothing need be factored.
	view := &partial{normal: n}
	if n.Cov != nil && !allMissing(y) {
		view = n.through(presentIn(y))
		if view.singular {
			view = n.through(n.independent(view.present))
		}
	}
	residual := cov[:len(y)]
	n.residualOf(residual, x, y)
	logDensity = view.logDensity(residual)
	for i := 0; n.Cov == nil && i < len(y); i++ {
		if !math.IsNaN(y[i]) {
			logDensity += logPeak(n.Var[i]) - 0.5*residual[i]*residual[i]/n.Var[i]
		}
	}
	view.fill(residual)
	n.MeanAt(mean, x)
	simd.Add(mean[:len(y)], mean, residual)
	clear(cov)
	if stride > 0 {
		view.addCovariance(cov, stride, 1, y)
	}
	for i, v := range y {
		if math.IsNaN(v) {
			cov[i*stride+i] = max(0, view.covariance(i, i))
		} else {
			mean[i] = v
		}
	}
	return logDensity
}

// logPeak is the log density of a scalar Gaussian at its mean.
func logPeak(variance float64) float64 { return -0.5 * math.Log(2*math.Pi*variance) }

// residualOf fills dst with y minus the mean at x.
func (n *Normal) residualOf(dst, x, y []float64) {
	n.MeanAt(dst, x)
	for i, v := range y {
		dst[i] = v - dst[i]
	}
}
