package kalman_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit"
)

// traits are what a random network may have besides nodes, arcs, lags, an input and gaps.
// Its numbers are multiples of a quarter, which makes ties and exact cancellations, unless generic.
type traits struct{ singular, diffuse, switched, driven, continuous, generic bool }

// arc is a parent. The node -1 is the input "u".
type arc struct{ node, lag int }

// affine is N(mean + weights·parents, root·rootᵀ).
type affine struct {
	mean          []float64
	weights, root *mat.Dense // weights has a last column of zeros, so it is never empty
	cov           *mat.Dense
}

type randomNode struct {
	name                                  string
	columns                               []string
	arcs                                  []arc
	lag                                   int
	cases                                 []affine // two if the observed node "s" switches it
	start                                 affine
	observed, diffuse, driven, continuous bool
}

// network is a random linear-Gaussian network with one sequence of its data.
type network struct {
	*rand.Rand
	traits
	nodes      []randomNode
	u, times   []float64
	s          []int
	truth, obs [][][]float64 // by step, node and column
}

func (n *network) quarters(rows, columns int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 {
		if n.generic {
			return float64(2*n.IntN(2)-1) * (0.25 + n.Float64()/2)
		}
		return float64(n.IntN(7)-3) / 4
	}, m)
	return m
}

func (n *network) affine(dim, regressors int, singular bool) affine {
	a := affine{mean: n.quarters(1, dim).RawRowView(0), weights: n.quarters(dim, regressors+1), root: n.quarters(dim, dim), cov: &mat.Dense{}}
	a.weights.SetCol(regressors, make([]float64, dim))
	for i := range dim {
		clear(a.root.RawRowView(i)[i:])
		a.root.Set(i, i, float64(2+n.IntN(3))/4)
	}
	for j := range dim {
		if singular && n.IntN(2) == 0 {
			a.root.SetCol(j, make([]float64, dim))
		}
	}
	a.cov.Mul(a.root, a.root.T())
	return a
}

func newNetwork(seed, steps int, has traits) *network {
	n := &network{Rand: rand.New(rand.NewPCG(uint64(seed), 7)), traits: has}
	n.nodes = make([]randomNode, 2+n.IntN(3))
	for i := range n.nodes {
		v := &n.nodes[i]
		v.name, v.observed = string(rune('a'+i)), i == len(n.nodes)-1 || i > 0 && n.IntN(2) == 0
		for d := range 1 + n.IntN(5)/2 {
			v.columns = append(v.columns, fmt.Sprint(v.name, d))
		}
	}
	for i := range n.nodes {
		n.wire(i)
	}
	for step, time := 0, 0.0; step < steps; step++ {
		time += 1
		if has.continuous {
			time += float64(n.IntN(7)-2) / 4
		}
		n.u, n.s, n.times = append(n.u, float64(n.IntN(7)-3)/2), append(n.s, n.IntN(2)), append(n.times, time)
	}
	n.simulate()
	return n
}

func (n *network) wire(i int) {
	v := &n.nodes[i]
	if v.continuous = n.continuous && i == 0; v.continuous || n.IntN(3) > 0 && !v.observed {
		v.arcs = []arc{{i, 1}}
	}
	regressors := len(v.arcs) * len(v.columns)
	for parent := -1; parent < len(n.nodes); parent++ {
		for lag, odds := range []int{2, 5, 9, 20} {
			a := arc{parent, lag}
			if (lag > 0 || parent < i) && n.IntN(odds) == 0 && !slices.Contains(v.arcs, a) {
				v.arcs, regressors = append(v.arcs, a), regressors+n.width(a)
			}
		}
	}
	for _, a := range v.arcs {
		v.lag = max(v.lag, a.lag)
	}
	singular := n.singular && !v.continuous && n.IntN(2) == 0
	v.start, v.cases = n.affine(len(v.columns), 0, singular), []affine{n.affine(len(v.columns), regressors, singular)}
	v.diffuse, v.driven = n.diffuse && n.IntN(3) > 0, n.driven && n.IntN(2) == 0
	if n.switched && !v.driven && !v.continuous && n.IntN(2) == 0 {
		v.cases = append(v.cases, n.affine(len(v.columns), regressors, singular))
	}
}

func (n *network) width(a arc) int {
	if a.node < 0 {
		return 1
	}
	return len(n.nodes[a.node].columns)
}

// at returns a node's distribution at a step, and its parents.
func (n *network) at(node, step int) (affine, []arc) {
	v := &n.nodes[node]
	if step < v.lag {
		return v.start, nil
	}
	a := v.cases[n.s[step]%len(v.cases)]
	if u := n.u[step]; v.driven {
		a = affine{a.mean, scaled(u, a.weights), scaled(u+2, a.root), scaled((u+2)*(u+2), a.cov)}
	}
	if v.continuous {
		a = discretized(a, n.times[step]-n.times[step-1])
	}
	return a, v.arcs
}

func scaled(factor float64, m mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Scale(factor, m)
	return &product
}

// discretized uses gonum's matrix exponential, by Van Loan's method.
func discretized(a affine, dt float64) affine {
	dim, width := a.weights.Dims()
	var flow, vanLoan, cov mat.Dense
	wide := mat.NewDense(width, width, nil)
	wide.Copy(a.weights)
	for i, b := range a.mean {
		wide.Set(i, width-1, b)
	}
	flow.Exp(scaled(dt, wide))
	drift, blocks := a.weights.Slice(0, dim, 0, dim), mat.NewDense(2*dim, 2*dim, nil)
	blocks.Slice(0, dim, 0, dim).(*mat.Dense).Scale(-1, drift)
	blocks.Slice(0, dim, dim, 2*dim).(*mat.Dense).Copy(a.cov)
	blocks.Slice(dim, 2*dim, dim, 2*dim).(*mat.Dense).Copy(drift.T())
	vanLoan.Exp(scaled(dt, blocks))
	cov.Mul(flow.Slice(0, dim, 0, dim), vanLoan.Slice(0, dim, dim, 2*dim))
	return affine{mat.Col(nil, width-1, &flow)[:dim], mat.DenseCopyOf(flow.Slice(0, dim, 0, width)), a.root, &cov}
}

func (n *network) simulate() {
	missing := make([]int, len(n.nodes)) // of ten
	for node, v := range n.nodes {
		if missing[node] = 3 * n.IntN(2); !v.observed {
			missing[node] = 10
		}
	}
	for step := range n.u {
		n.truth, n.obs = append(n.truth, nil), append(n.obs, nil)
		for node, v := range n.nodes {
			a, arcs := n.at(node, step)
			var x []float64
			for _, p := range arcs {
				if p.node < 0 {
					x = append(x, n.u[step-p.lag])
				} else {
					x = append(x, n.truth[step-p.lag][p.node]...)
				}
			}
			noise, values, seen := n.quarters(1, len(v.columns)).RawRowView(0), slices.Clone(a.mean), make([]float64, len(v.columns))
			for i := range values {
				values[i] += floats.Dot(a.weights.RawRowView(i)[:len(x)], x) + 2*floats.Dot(a.root.RawRowView(i), noise)
				if seen[i] = values[i]; n.IntN(10) < missing[node] {
					seen[i] = math.NaN()
				}
			}
			n.truth[step], n.obs[step] = append(n.truth[step], values), append(n.obs[step], seen)
		}
	}
}

func rowsOf(m *mat.Dense, drop int) (rows [][]float64) {
	height, width := m.Dims()
	for i := 0; i < height && width > drop; i++ {
		rows = append(rows, m.RawRowView(i)[:width-drop])
	}
	return rows
}

func (a affine) normal() dbnkit.Normal {
	return dbnkit.Normal{Mean: a.mean, Weights: rowsOf(a.weights, 1), Cov: rowsOf(a.cov, 0)}
}

func termsOf(rows [][]float64, suffix string) [][]dbnkit.Term {
	terms := make([][]dbnkit.Term, len(rows))
	for i, row := range rows {
		for _, x := range row {
			terms[i] = append(terms[i], fmt.Sprint(x, suffix))
		}
	}
	return terms
}

func (n *network) distribution(v randomNode) dbnkit.CPD {
	var parents []string
	for _, a := range v.arcs {
		name := "u"
		if a.node >= 0 {
			name = n.nodes[a.node].name
		}
		if a.lag > 0 {
			name += fmt.Sprintf("[t-%d]", a.lag)
		}
		parents = append(parents, name)
	}
	first, onWeights, onCov := v.cases[0].normal(), "", ""
	if v.driven {
		onWeights, onCov = "*u", "*pow(u+2, 2)"
	}
	terms := dbnkit.Terms{Mean: termsOf([][]float64{first.Mean}, "")[0], Weights: termsOf(first.Weights, onWeights), Cov: termsOf(first.Cov, onCov)}
	switch {
	case v.continuous:
		return dbnkit.ContinuousTime(terms, parents...)
	case v.driven:
		return dbnkit.Linear(terms, parents...)
	case len(v.cases) == 2:
		return dbnkit.Gaussian([]dbnkit.Normal{first, v.cases[1].normal()}, append(parents, "s")...)
	}
	return dbnkit.Gaussian([]dbnkit.Normal{first}, parents...)
}

func (n *network) model() (*dbnkit.Model, error) {
	parts := []dbnkit.Part{dbnkit.Inputs("u")}
	if n.switched {
		parts = append(parts, dbnkit.Discrete("s", "0", "1").Observe().Follows(dbnkit.Table([][]float64{{0.5, 0.5}})))
	}
	for _, v := range n.nodes {
		node := dbnkit.Vector(v.name, v.columns...).Follows(n.distribution(v))
		if v.lag > 0 && v.diffuse {
			node = node.Starts(dbnkit.Diffuse())
		} else if v.lag > 0 {
			node = node.Starts(dbnkit.Gaussian([]dbnkit.Normal{v.start.normal()}).Fix("mean", "cov"))
		}
		if v.observed {
			node = node.Observe()
		}
		parts = append(parts, node)
	}
	return dbnkit.NewModel(parts...)
}

// frame holds the steps from first to end.
func (n *network) frame(first, end int) dataframe.DataFrame {
	columns := []series.Series{series.New(n.times[first:end], series.Float, "t"), series.New(n.u[first:end], series.Float, "u"), series.New(n.s[first:end], series.Int, "s")}
	for node, v := range n.nodes {
		for d := 0; v.observed && d < len(v.columns); d++ {
			var values []float64
			for _, row := range n.obs[first:end] {
				values = append(values, row[node][d])
			}
			columns = append(columns, series.New(values, series.Float, v.columns[d]))
		}
	}
	return dataframe.New(columns...)
}

// everyNode asks for the observed nodes too.
func (n *network) everyNode() dbnkit.Option {
	var names []string
	for _, v := range n.nodes {
		names = append(names, v.name)
	}
	return dbnkit.Nodes(names...)
}
