package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Surveyor maximises a function that is known only with noise, such as a
// particle filter's log-likelihood, where differences mean nothing. Each step
// fits a quadratic to evaluations spread over a standard error or so, and moves
// towards its top. F must draw fresh noise for every point.
type Surveyor struct {
	F   Func
	X   []float64
	Rng *rand.Rand
	// Noise is the standard deviation of F at X.
	Noise float64
	// Spread is that of the last quadratic.
	Spread Spread
	basis  [][]float64 // along each, the curvature should be target()
	calm   int         // steps in a row that gained no more than noise would
}

// Near reports whether the last step gained no more than noise would.
func (s *Surveyor) Near() bool { return s.calm > 0 }

// target is the curvature that stands out from the noise.
func (s *Surveyor) target() float64 { return 1.5 * max(0.5, s.Noise) }

// Step moves X, and reports whether it has settled. The last step takes more points.
func (s *Surveyor) Step() (settled bool, err error) {
	const calmSteps = 2
	level, err := s.listen()
	if err == nil && s.basis == nil {
		err = s.orient(level)
	}
	if err != nil {
		return false, err
	}
	dim := len(s.X)
	pairs := max(20, dim*(dim+1)+2)
	settled = s.calm >= calmSteps
	if settled {
		pairs *= 4
	}
	slopes, h, err := s.survey(level, pairs)
	if err != nil {
		return false, err
	}
	if h == nil {
		s.narrow()
		return false, nil
	}
	bends, vectors, directions, err := principal(h, s.basis)
	if err != nil {
		return false, err
	}
	move, gain, stretched := make([]float64, dim), 0.0, false
	s.Spread = Spread{}
	s.Spread.add(bends, directions, s.target()/20)
	for k, direction := range directions {
		slope, bend := mat.Dot(vectors.ColView(k), slopes), max(math.Abs(bends[k]), s.target()/4)
		floats.AddScaled(move, slope/bend, direction)
		gain, stretched = gain+slope*slope/bend/2, stretched || bend < s.target()/3 || bend > 3*s.target()
		s.basis[k] = floats.ScaleTo(make([]float64, dim), math.Sqrt(s.target()/bend), direction)
	}
	byChance := float64(dim) * s.Noise * s.Noise / (4 * float64(pairs) * s.target())
	switch {
	case gain > 0.05*float64(dim)+4*byChance:
		s.calm, settled = 0, false
	case !stretched || s.Rng.IntN(3) == 0: // an axis may have no curvature to find
		s.calm++
	}
	return settled, s.advance(level, move, gain)
}

// listen returns the mean of F at X, and measures its noise.
func (s *Surveyor) listen() (float64, error) {
	values, err := s.F(slices.Repeat([][]float64{s.X}, 8))
	if err != nil {
		return 0, err
	}
	values = slices.DeleteFunc(values, func(v float64) bool { return math.IsInf(v, -1) })
	if len(values) < 2 {
		return 0, ErrNoCurvature
	}
	level, noise := stat.MeanStdDev(values, nil)
	if s.calm > 0 {
		noise = math.Hypot(noise, s.Noise) / math.Sqrt2
	}
	s.Noise = noise
	return level, nil
}

// orient takes the first basis from probes long enough to be heard over the noise.
func (s *Surveyor) orient(level float64) error {
	const louder = 9
	gauges := make([]gauge, len(s.X))
	err := s.F.probe(Point{s.X, level}, upTo(len(s.X)), gauges, louder*s.target())
	for i, g := range gauges {
		s.basis = append(s.basis, make([]float64, len(s.X)))
		s.basis[i][i] = g.scale / math.Sqrt(louder)
	}
	return err
}

func (s *Surveyor) narrow() {
	for _, unit := range s.basis {
		floats.Scale(0.5, unit)
	}
}

// survey regresses F on a quadratic in the basis, and returns its slopes and
// minus its Hessian; nil if too many points have no density. In each opposite
// pair of points, the difference holds the slopes and the sum the curvatures.
func (s *Surveyor) survey(level float64, pairs int) (*mat.VecDense, *mat.SymDense, error) {
	dim := len(s.X)
	var points, offsets [][]float64
	for range pairs {
		z := make([]float64, dim)
		for i := range z {
			z[i] = s.Rng.NormFloat64()
		}
		floats.Scale(math.Sqrt(float64(dim))*(0.4+s.Rng.Float64())/floats.Norm(z, 2), z)
		offsets, points = append(offsets, slices.Clone(z)), append(points, combined(s.X, s.basis, z))
		floats.Scale(-1, z)
		points = append(points, combined(s.X, s.basis, z))
	}
	values, err := s.F(points)
	if err != nil {
		return nil, nil, err
	}
	terms := 1 + dim*(dim+1)/2
	// The evaluations at the centre count for four pairs.
	linear := []float64{}
	odd := []float64{}
	quadratic := append([]float64{2}, make([]float64, terms-1)...)
	even := []float64{0}
	for k, z := range offsets {
		above, below := values[2*k], values[2*k+1]
		if math.IsInf(above+below, -1) {
			continue
		}
		linear, odd = append(linear, z...), append(odd, (above-below)/2)
		quadratic, even = append(quadratic, 1), append(even, level-(above+below)/2)
		for i := range z {
			for j := range i {
				quadratic = append(quadratic, z[i]*z[j])
			}
			quadratic = append(quadratic, z[i]*z[i]/2)
		}
	}
	var slopes, bends mat.VecDense
	if len(odd) < pairs*3/4 || slopes.SolveVec(mat.NewDense(len(odd), dim, linear), mat.NewVecDense(len(odd), odd)) != nil ||
		bends.SolveVec(mat.NewDense(len(even), terms, quadratic), mat.NewVecDense(len(even), even)) != nil {
		return nil, nil, nil
	}
	h := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			h.SetSym(i, j, bends.AtVec(1+i*(i+1)/2+j))
		}
	}
	return &slopes, h, nil
}

// advance takes the move. If its promised gain could be heard, it takes the best of several multiples.
func (s *Surveyor) advance(level float64, move []float64, gain float64) error {
	lengths := []float64{1, 1}
	if gain > 3*max(1, s.Noise) {
		lengths = []float64{1, 2, 0.5, 0.25, 0.1, 0.03}
	}
	var points [][]float64
	for _, length := range lengths {
		points = append(points, floats.AddScaledTo(make([]float64, len(move)), s.X, length, move))
	}
	values, err := s.F(points)
	if err != nil {
		return err
	}
	if best := floats.MaxIdx(values); values[best] > level-3*s.Noise-0.1 {
		s.X = points[best]
	} else {
		s.narrow()
	}
	return nil
}
