package posterior

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// profile is what a state or a component predicts.
type profile []prediction

type prediction struct{ mean, variance float64 }

// stateProfiler returns a function that profiles each state of a node by its children, at
// typical values of their regressors and at two others, so that slopes count too.
func stateProfiler(net *network.Network, node int, scales scales, rng *rand.Rand) func(*network.Network) []profile {
	type reading struct {
		family, c, state int
		x                []float64
	}
	var readings []reading
	for family := range net.Families {
		f := &net.Families[family]
		position := slices.IndexFunc(f.Discrete, func(p network.Parent) bool { return p.Variable == node })
		if position < 0 || f.Node == node {
			continue
		}
		for _, x := range probes(scales.ofRegressors(f), rng) {
			for c := range f.Shape.Cases {
				readings = append(readings, reading{family, c, net.CaseStates(f, c)[position], x})
			}
		}
	}
	return func(net *network.Network) []profile {
		profiles := make([]profile, len(net.Variables[node].States))
		for _, r := range readings {
			profiles[r.state] = appendPredictions(profiles[r.state], &net.Families[r.family], r.c, r.x)
		}
		return profiles
	}
}

func probes(regressors []*scale, rng *rand.Rand) [][]float64 {
	points := make([][]float64, 1+2*min(1, len(regressors)))
	for k := range points {
		for _, s := range regressors {
			points[k] = append(points[k], s.centre+float64(min(k, 1))*s.spread*rng.NormFloat64())
		}
	}
	return points
}

func appendPredictions(list profile, f *network.Family, c int, x []float64) profile {
	switch d := f.CPD.(type) {
	case cpd.Discrete:
		probs := make([]float64, len(f.Shape.States))
		d.Probs(probs, c, x)
		for _, p := range probs {
			list = append(list, prediction{math.Sqrt(p), 0.25}) // Hellinger's distance
		}
	case cpd.Continuous:
		dim := len(f.Shape.Columns)
		room := slices.Repeat([]float64{math.NaN()}, 3*dim)
		means, variances := room[:dim], room[dim:2*dim]
		d.Complete(means, variances, c, x, room[2*dim:])
		for i, mean := range means {
			list = append(list, prediction{mean, variances[i]})
		}
	}
	return list
}

func componentProfiles(m *cpd.Mixture, c int) []profile {
	profiles := make([]profile, len(m.Shares[c]))
	for k := range profiles {
		normal := &m.Layers[k].Normals[c]
		for i, mean := range normal.Mean {
			profiles[k] = append(profiles[k], prediction{mean, normal.Var[i]})
		}
	}
	return profiles
}

// distanceAmong returns a distance for profiles like these: the sum of the squared differences
// in means and log variances, in the units of one reading's information.
func distanceAmong(profiles []profile) func(a, b profile) float64 {
	pooled := make([]float64, len(profiles[0]))
	for _, p := range profiles {
		for i := range p {
			pooled[i] += p[i].variance / float64(len(profiles))
		}
	}
	return func(a, b profile) float64 {
		sum := 0.0
		for i := range a {
			gap, logRatio := a[i].mean-b[i].mean, math.Log(a[i].variance/b[i].variance)
			sum += finiteOrZero(gap*gap/pooled[i]) + finiteOrZero(logRatio*logRatio/2)
		}
		return sum
	}
}

// hasTwins reports whether two of the profiles are all but equal.
func hasTwins(profiles []profile) bool {
	distance := distanceAmong(profiles)
	for i, a := range profiles {
		if slices.ContainsFunc(profiles[:i], func(b profile) bool { return distance(a, b) < 1e-3 }) {
			return true
		}
	}
	return false
}

// match swaps profiles until they are nearest to a pivot's. It returns the swaps, and the distance that remains.
func match(profiles, pivot []profile) (swaps []transposition, distance float64) {
	measure := distanceAmong(pivot)
	between := func(label, place int) float64 { return measure(profiles[label], pivot[place]) }
	for improved := true; improved; {
		improved = false
		for a := range profiles {
			for b := range a {
				if between(a, b)+between(b, a) < (1-1e-9)*(between(a, a)+between(b, b)) {
					profiles[a], profiles[b] = profiles[b], profiles[a]
					swaps = append(swaps, transposition{a, b})
					improved = true
				}
			}
		}
	}
	for label := range profiles {
		distance += between(label, label)
	}
	return swaps, distance
}

// finiteOrZero leaves out a moment that does not exist, as with heavy tails.
func finiteOrZero(x float64) float64 {
	if x <= math.MaxFloat64 {
		return x
	}
	return 0
}
