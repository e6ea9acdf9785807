package cpd

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// leastVariance keeps a learned variance from becoming 0, where it would stay.
const leastVariance = 0x1p-1000

// fitCovariances maximises over the covariances, given the residuals.
func (m *mStep) fitCovariances() error {
	m.floored = make([][]int, len(m.normals))
	for _, s := range m.spreads {
		rows := 0.0
		for _, n := range s.members {
			rows += m.sums[n].rows
		}
		var err error
		switch {
		case rows < leastWeight:
		case s.diagonal:
			m.poolVariances(s.members)
		case s.whole:
			err = m.poolCovariances(s.members, rows)
		default:
			err = m.scoreCovariances(s.members)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mStep) poolVariances(members []int) {
	type pool struct{ squares, rows, floor float64 }
	pools := make(map[int32]pool, m.dim)
	for _, n := range members {
		for i := range m.dim {
			slot, s := m.covariance(n, i, i), &m.sums[n]
			p := pools[slot]
			pools[slot] = pool{p.squares + s.product(&m.normals[n], i, i), p.rows + s.rows, max(p.floor, m.floors[i], leastVariance)}
		}
	}
	for _, n := range members {
		variances := slices.Clone(m.normals[n].Var)
		for i := range variances {
			slot := m.covariance(n, i, i)
			if p := pools[slot]; slot != held && p.rows >= leastWeight {
				variances[i] = p.squares / p.rows
				if variances[i] < p.floor {
					variances[i], m.floored[n] = p.floor, append(m.floored[n], i)
				}
			}
		}
		m.normals[n].Var = variances
	}
}

func (m *mStep) poolCovariances(members []int, rows float64) error {
	first := &m.normals[members[0]]
	support := first.support()
	cov, floors := mat.NewDense(len(support), len(support), nil), make([]float64, len(support))
	for a, i := range support {
		floors[a] = max(m.floors[i], leastVariance)
		for b, j := range support[:a+1] {
			sum := 0.0
			for _, n := range members {
				sum += m.sums[n].product(first, i, j)
			}
			cov.Set(a, b, sum/rows)
			cov.Set(b, a, sum/rows)
		}
	}
	floored, err := floorCovariance(cov, floors)
	if err != nil {
		return err
	}
	for k, a := range floored {
		floored[k] = support[a]
	}
	if err := first.setCov(embedded(cov, support, m.dim)); err != nil {
		return err
	}
	for _, n := range members {
		m.normals[n].Var, m.normals[n].Cov, m.normals[n].Root, m.floored[n] = first.Var, first.Cov, first.Root, floored
	}
	return nil
}

// embedded returns the dim×dim matrix that has block in the given rows and columns, and 0 elsewhere.
func embedded(block mat.Matrix, support []int, dim int) []float64 {
	whole := make([]float64, dim*dim)
	for a, i := range support {
		for b, j := range support {
			whole[i*dim+j] = block.At(max(a, b), min(a, b))
		}
	}
	return whole
}

// floorCovariance finds the most likely covariance that exceeds diag(floors),
// by raising the eigenvalues of the covariance measured in floors to 1.
func floorCovariance(cov *mat.Dense, floors []float64) ([]int, error) {
	const worstCondition = 1e10 // keeps the result factorable
	scales := make([]float64, len(floors))
	for i, floor := range floors {
		scales[i] = 1 / math.Sqrt(max(floor, math.Abs(cov.At(i, i))/worstCondition))
	}
	excess := rescaled(cov, scales)
	for i := range scales {
		excess.SetSym(i, i, excess.At(i, i)-1)
	}
	if new(mat.Cholesky).Factorize(excess) {
		return nil, nil
	}
	values, vectors, err := eigen(excess)
	if err != nil {
		return nil, err
	}
	var floored []int
	for i := range scales {
		share := 0.0
		for j := range i + 1 {
			lift := 0.0
			for k := 0; k < len(values) && values[k] < 0; k++ {
				lift -= values[k] * vectors.At(i, k) * vectors.At(j, k)
			}
			cov.Set(i, j, cov.At(i, j)+lift/(scales[i]*scales[j]))
			cov.Set(j, i, cov.At(i, j))
			share = lift
		}
		if share > 1e-3/float64(len(scales)) {
			floored = append(floored, i)
		}
	}
	return floored, nil
}

// freeCell is a cell on or below the diagonal of a covariance, and its unknown.
type freeCell struct{ i, j, unknown int }

// scoreCovariances serves full covariances that are fixed or tied in part, which
// have no closed form: Fisher scoring, halving any step that does not gain.
func (m *mStep) scoreCovariances(members []int) error {
	const mostSteps, mostHalvings = 200, 50
	unknowns, cells := map[int32]int{}, make([][]freeCell, len(members))
	for k, n := range members {
		if _, _, ok := m.normals[n].precision(); !ok {
			return errors.New("a singular covariance can be learned whole or fixed whole, but not in part")
		}
		for i := range m.dim {
			for j := range i + 1 {
				if slot := m.covariance(n, i, j); slot != held {
					if _, seen := unknowns[slot]; !seen {
						unknowns[slot] = len(unknowns)
					}
					cells[k] = append(cells[k], freeCell{i, j, unknowns[slot]})
				}
			}
		}
	}
	_, best := m.moved(members, cells, make([]float64, len(unknowns)), 0)
	for range mostSteps {
		direction, err := solveNormal(m.information(members, cells, len(unknowns)))
		if err != nil {
			return err
		}
		before := best
		for length, halvings := 1.0, 0; best == before && halvings < mostHalvings; length, halvings = length/2, halvings+1 {
			if normals, value := m.moved(members, cells, direction, length); value > best {
				best = value
				for k, n := range members {
					m.normals[n] = normals[k]
				}
			}
		}
		if !(best-before > 1e-15*math.Abs(best)) {
			break
		}
	}
	for k, n := range members {
		for _, c := range cells[k] {
			if c.i == c.j && m.slack(&m.normals[n], c.i) < 2 {
				m.floored[n] = append(m.floored[n], c.i)
			}
		}
	}
	return nil
}

// slack returns a column's variance given the others, in floors.
func (m *mStep) slack(n *Normal, i int) float64 {
	inverse, _, ok := n.precision()
	if !ok || n.Var[i] == 0 {
		return 0
	}
	return 1 / (inverse(i, i) * max(m.floors[i], leastVariance))
}

// moved returns the members after a step, and their log density: -Inf if the step leaves what is allowed.
func (m *mStep) moved(members []int, cells [][]freeCell, direction []float64, length float64) ([]Normal, float64) {
	normals, value := make([]Normal, len(members)), 0.0
	for k, n := range members {
		numbers := m.normals[n].numbers()
		for _, c := range cells[k] {
			numbers[m.cell(c.i, c.j)] += length * direction[c.unknown]
		}
		var err error
		if normals[k], err = m.withNumbers(numbers, m.normals[n].Cov != nil); err != nil {
			return nil, math.Inf(-1)
		}
		for _, c := range cells[k] {
			if slack := m.slack(&normals[k], c.i); slack < 1 && (slack == 0 || slack < m.slack(&m.normals[n], c.i)) {
				return nil, math.Inf(-1)
			}
		}
		value += m.sums[n].logDensity(&normals[k])
	}
	return normals, value
}

// information returns the Fisher information and the gradient of the unknowns.
func (m *mStep) information(members []int, cells [][]freeCell, size int) (*mat.SymDense, []float64) {
	h, g := make([]float64, size*size), make([]float64, size)
	share := func(c freeCell) float64 {
		if c.i == c.j {
			return 0.5
		}
		return 1
	}
	for k, n := range members {
		normal, s := &m.normals[n], &m.sums[n]
		inverse, _, _ := normal.precision()
		p, excess := mat.NewDense(m.dim, m.dim, nil), mat.NewDense(m.dim, m.dim, nil)
		p.Apply(func(i, j int, _ float64) float64 { return inverse(i, j) }, p)
		excess.Apply(func(i, j int, _ float64) float64 { return s.product(normal, i, j) - s.rows*normal.Covariance(i, j) }, excess)
		var slope mat.Dense
		slope.Product(p, excess, p)
		for _, a := range cells[k] {
			g[a.unknown] += share(a) * slope.At(a.i, a.j)
			for _, b := range cells[k] {
				h[a.unknown*size+b.unknown] += s.rows * share(a) * share(b) * (p.At(a.i, b.i)*p.At(a.j, b.j) + p.At(a.i, b.j)*p.At(a.j, b.i))
			}
		}
	}
	return mat.NewSymDense(size, h), g
}
