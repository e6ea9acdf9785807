package audit

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit"
)

type (
	vector [2]float64
	matrix [2]vector
)

func (a vector) dot(b vector) float64             { return a[0]*b[0] + a[1]*b[1] }
func (a vector) plus(by float64, b vector) vector { return vector{a[0] + by*b[0], a[1] + by*b[1]} }
func (a vector) outer(b vector) matrix            { return matrix{vector{}.plus(a[0], b), vector{}.plus(a[1], b)} }
func (m matrix) at(v vector) vector               { return vector{m[0].dot(v), m[1].dot(v)} }
func (m matrix) transposed() matrix               { return matrix{{m[0][0], m[1][0]}, {m[0][1], m[1][1]}} }
func (m matrix) plus(by float64, o matrix) matrix {
	return matrix{m[0].plus(by, o[0]), m[1].plus(by, o[1])}
}
func (m matrix) times(o matrix) matrix {
	return matrix{o.transposed().at(m[0]), o.transposed().at(m[1])}
}
func (m matrix) around(o matrix) matrix { return m.times(o).times(m.transposed()) }

// regime moves a state of two numbers, of which the sensor reads the first.
type regime struct {
	offset, noise vector // the noise's variances
	weights       matrix
	sensor        float64 // its variance
}

// switching is a switching linear-Gaussian model and its data. Its reference enumerates the paths of the regimes.
type switching struct {
	regimes []regime
	moves   [][]float64
	start   vector // the first state's variances
	// columns is the size of the state. If autoregressive, the state is the readings themselves.
	columns        int
	autoregressive bool
	y              []float64
}

func stickyMoves(rng *rand.Rand, states int) [][]float64 {
	moves := make([][]float64, states)
	for i := range moves {
		leave := logUniform(rng, 0.003, 0.5)
		for j := range states {
			moves[i] = append(moves[i], leave/float64(states-1))
			if i == j {
				moves[i][j] = 1 - leave
			}
		}
	}
	return moves
}

func drawSwitching(rng *rand.Rand, kind string) subject {
	count, steps := 2, 10
	if rng.IntN(4) == 0 {
		count, steps = 3, 6
	}
	s := &switching{moves: stickyMoves(rng, count), start: vector{logUniform(rng, 0.3, 1e4), 0}, columns: 1, autoregressive: kind == "autoregression"}
	sensor := logUniform(rng, 1e-3, 2)
	for range count {
		r := regime{offset: vector{rng.NormFloat64()}, noise: vector{logUniform(rng, 0.003, 3)}, weights: matrix{{uniform(rng, 0.3, 1.1)}}, sensor: sensor}
		switch kind {
		case "tracking":
			s.columns, s.start[1] = 2, 1
			r = regime{noise: vector{0.01, logUniform(rng, 1e-3, 2)}, weights: matrix{{1, 1}, {0, uniform(rng, 0.7, 1)}}, sensor: sensor}
		case "autoregression":
			r.sensor = 0
		default:
			r.sensor *= pick(rng, 1.0, 1, 100)
		}
		s.regimes = append(s.regimes, r)
	}
	x, mode := vector{rng.NormFloat64(), rng.NormFloat64() * s.start[1]}, rng.IntN(count)
	for range steps {
		r := s.regimes[mode]
		s.y = append(s.y, x[0]+math.Sqrt(r.sensor)*rng.NormFloat64())
		mode = drawIndex(rng, s.moves[mode])
		r = s.regimes[mode]
		x = r.offset.plus(1, r.weights.at(x)).plus(1, vector{math.Sqrt(r.noise[0]) * rng.NormFloat64(), math.Sqrt(r.noise[1]) * rng.NormFloat64()})
	}
	spoil(rng, s.y, func(y float64) float64 { return y + pick(rng, -1.0, 1)*uniform(rng, 2, 8) })
	for i := 1; s.autoregressive && i < steps-1; i++ {
		if i == steps/2 || rng.IntN(3) == 0 {
			s.y[i] = math.NaN()
		}
	}
	return s
}

func (s *switching) data() map[string][]float64 { return map[string][]float64{"y": s.y} }

func (s *switching) stateNames() []string {
	if s.autoregressive {
		return []string{"y"}
	}
	return []string{"x", "v"}[:s.columns]
}

func (s *switching) nodes() []string {
	if s.columns == 2 {
		return []string{"s", "state"}
	}
	return []string{"s", s.stateNames()[0]}
}

func (s *switching) parts() []dbnkit.Part {
	n, name := s.columns, s.nodes()[1]
	var moves, readings []dbnkit.Normal
	for _, r := range s.regimes {
		moves = append(moves, dbnkit.Normal{Mean: r.offset[:n], Weights: [][]float64{r.weights[0][:n], r.weights[1][:n]}[:n], Var: r.noise[:n]})
		readings = append(readings, dbnkit.Normal{Mean: []float64{0}, Weights: [][]float64{[]float64{1, 0}[:n]}, Var: []float64{r.sensor}})
	}
	state := dbnkit.Scalar(name)
	if n == 2 {
		state = dbnkit.Vector(name, s.stateNames()...)
	}
	state = state.Starts(dbnkit.Gaussian([]dbnkit.Normal{{Mean: make([]float64, n), Var: s.start[:n]}})).Follows(dbnkit.Gaussian(moves, "s", name+"[t-1]"))
	if s.autoregressive {
		return []dbnkit.Part{chain(s.moves), state.Observe()}
	}
	return []dbnkit.Part{chain(s.moves), state, dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(readings, "s", name))}
}

// filterStep is what the smoother of Durbin and Koopman (2012, section 4.4) needs of a step.
type filterStep struct {
	mode                int
	mean, gain          vector // predicted
	cov                 matrix
	innovation, inverse float64 // 0 at a gap
}

// eachPath visits every path of the regimes, with its Kalman filter on the first so many
// readings. logProb includes those readings, and peak is the log joint density at the best states.
func (s *switching) eachPath(seen, steps int, visit func(path []filterStep, logProb, peak float64)) {
	path := make([]filterStep, steps)
	var extend func(t int, mean vector, cov matrix, logProb, peak float64)
	extend = func(t int, mean vector, cov matrix, logProb, peak float64) {
		if t == steps {
			visit(path, logProb, peak)
			return
		}
		for mode, r := range s.regimes {
			f, noise, own := filterStep{mode: mode}, s.start, -math.Log(float64(len(s.regimes)))
			if t > 0 {
				noise, own = r.noise, math.Log(s.moves[path[t-1].mode][mode])
				f.mean, f.cov = r.offset.plus(1, r.weights.at(mean)), r.weights.around(cov)
			}
			f.cov = f.cov.plus(1, matrix{{noise[0], 0}, {0, noise[1]}})
			ownPeak := own
			for _, variance := range noise[:s.columns] {
				ownPeak -= math.Log(2*math.Pi*variance) / 2
			}
			if t < seen && !math.IsNaN(s.y[t]) {
				f.innovation, f.inverse = s.y[t]-f.mean[0], 1/(f.cov[0][0]+r.sensor)
				f.gain = vector{}.plus(f.inverse, f.cov[0])
				squares := f.innovation * f.innovation * f.inverse
				own -= (squares + math.Log(2*math.Pi/f.inverse)) / 2
				ownPeak -= squares / 2
				if r.sensor > 0 {
					ownPeak -= math.Log(2*math.Pi*r.sensor) / 2
				}
			}
			path[t] = f
			extend(t+1, f.mean.plus(f.innovation, f.gain), f.cov.plus(-1, f.gain.outer(f.cov[0])), logProb+own, peak+ownPeak)
		}
	}
	extend(0, vector{}, matrix{}, 0, 0)
}

func (s *switching) posterior(seen, first, end int) (rows []marginals, loglik float64, sound bool) {
	steps := max(seen, end)
	top := math.Inf(-1)
	s.eachPath(seen, steps, func(_ []filterStep, logProb, _ float64) { top = max(top, logProb) })
	total := 0.0
	probs, sums := make([][3]float64, steps), make([][2]mixture, steps)
	s.eachPath(seen, steps, func(path []filterStep, logProb, _ float64) {
		weight := math.Exp(logProb - top)
		total += weight
		var pull vector
		var information matrix
		for t := steps - 1; t >= first; t-- {
			f := path[t]
			kept := matrix{{1 - f.gain[0], -f.gain[1]}, {0, 1}}
			pull = kept.at(pull).plus(f.innovation*f.inverse, vector{1, 0})
			information = kept.around(information).plus(f.inverse, matrix{{1, 0}})
			mean, cov := f.mean.plus(1, f.cov.at(pull)), f.cov.plus(-1, f.cov.around(information))
			probs[t][f.mode] += weight
			for j := range s.columns {
				sums[t][j].add(weight, mean[j], cov[j][j])
			}
			back := s.regimes[f.mode].weights.transposed()
			pull, information = back.at(pull), back.around(information)
		}
	})
	for t := first; t < end; t++ {
		row := marginals{}
		for mode := range s.regimes {
			row[fmt.Sprint("s=", mode)] = probs[t][mode] / total
		}
		for j, name := range s.stateNames() {
			sums[t][j].write(row, name)
		}
		rows = append(rows, row)
	}
	return rows, top + math.Log(total), true
}

func (s *switching) bestPath() (logProb float64, known bool) {
	logProb = math.Inf(-1)
	s.eachPath(len(s.y), len(s.y), func(_ []filterStep, _, peak float64) { logProb = max(logProb, peak) })
	// Decode sums out an autoregression's last readings, if they are missing.
	return logProb, !s.autoregressive || !math.IsNaN(s.y[len(s.y)-1])
}
