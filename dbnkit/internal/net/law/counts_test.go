package law

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// chiSquare tests draws against a CDF, in cells a quarter of an sd wide, and returns the p-value.
func chiSquare(draw func(*rand.Rand) float64, cdf func(float64) float64, mean, sd float64) float64 {
	const draws = 200_000
	var edges []float64
	for z := -3.0; z <= 3; z += 0.25 {
		edges = append(edges, max(0, math.Floor(mean+z*sd)))
	}
	edges = slices.Compact(edges)
	seen := make([]float64, len(edges)+1)
	rng := rand.New(rand.NewPCG(1, 2))
	for range draws {
		cell, _ := slices.BinarySearch(edges, draw(rng))
		seen[cell]++
	}
	statistic, below := 0.0, 0.0
	for cell, count := range seen {
		upTo := 1.0
		if cell < len(edges) {
			upTo = cdf(edges[cell])
		}
		if want := draws * (upTo - below); want > 0 {
			statistic += (count - want) * (count - want) / want
		}
		below = upTo
	}
	return distuv.ChiSquared{K: float64(len(edges))}.Survival(statistic)
}

func TestCountsAreDrawnFromTheirLaws(t *testing.T) {
	for _, rate := range []float64{0.3, 14.9, 15, 47.5, 3000} {
		law := distuv.Poisson{Lambda: rate}
		draw := func(rng *rand.Rand) float64 { return drawPoisson(rate, rng) }
		if p := chiSquare(draw, law.CDF, law.Mean(), law.StdDev()); !(p > 1e-3) {
			t.Errorf("Poisson(%v): the p-value is %v", rate, p)
		}
	}
	for _, law := range []distuv.Binomial{{N: 20, P: 0.4}, {N: 30, P: 0.5}, {N: 200, P: 0.9}, {N: 700_000, P: 3e-5}, {N: 700_000, P: 0.02}} {
		draw := func(rng *rand.Rand) float64 { return drawBinomial(law.N, law.P, rng) }
		if p := chiSquare(draw, law.CDF, law.Mean(), law.StdDev()); !(p > 1e-3) {
			t.Errorf("binomial(%v, %v): the p-value is %v", law.N, law.P, p)
		}
	}
}

func TestHugeTrialsKeepTheirDigits(t *testing.T) {
	limit := distuv.Poisson{Lambda: 40}
	draw := func(rng *rand.Rand) float64 { return drawBinomial(4e15, 1e-14, rng) }
	if p := chiSquare(draw, limit.CDF, limit.Mean(), limit.StdDev()); !(p > 1e-3) {
		t.Errorf("the p-value against the Poisson limit is %v", p)
	}
}

func TestTheBoundsBracketTheBinomialMass(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		law := distuv.Binomial{P: 0.5 * math.Pow(rng.Float64(), 3)}
		law.N = math.Ceil(fewCounts * math.Exp(5*rng.Float64()) / law.P)
		if law.N > 1e6 { // beyond it, the reference loses digits
			continue
		}
		k := math.Round(law.Mean() + (6*rng.Float64()-3)*law.StdDev())
		want := law.LogProb(k) - law.LogProb(math.Floor((law.N+1)*law.P))
		low, high := binomialBounds(k, law.N, law.P)
		if got := binomialLogRatio(k, law.N, law.P); math.Abs(got-want) > 1e-7 || want < low-1e-7 || want > high+1e-7 {
			t.Fatalf("%v of binomial(%v, %v): got %v in [%v, %v], want %v", k, law.N, law.P, got, low, high, want)
		}
	}
}
