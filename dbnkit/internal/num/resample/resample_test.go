package resample

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEverySchemeIsUnbiasedAndSkipsZeroWeights(t *testing.T) {
	const rounds = 20000
	weights, rng := []float64{0, 3, 0.1, 0, 0, 5.5, 1.4, 0}, rand.New(rand.NewPCG(1, 2))
	for _, scheme := range Schemes {
		r, dst, counts := Resampler{Scheme: scheme}, make([]int32, 6), make([]float64, len(weights))
		for range rounds {
			if r.Ancestors(dst, weights, rng); !slices.IsSorted(dst) {
				t.Fatalf("%s gives %v", scheme, dst)
			}
			for _, i := range dst {
				counts[i] += 10.0 / 6 / rounds
			}
		}
		for i, weight := range weights {
			if math.Abs(counts[i]-weight) > 0.03*math.Sqrt(weight) {
				t.Errorf("%s: index %d has weight %v and is drawn as if %v", scheme, i, weight, counts[i])
			}
		}
	}
}

type constantBits uint64

func (c constantBits) Uint64() uint64 { return uint64(c) }

func TestExtremeUniformsStayInRange(t *testing.T) {
	weights := append(slices.Repeat([]float64{0.1 - 1e-17}, 10), 0)
	for _, scheme := range []string{Systematic, Stratified} {
		for _, bits := range []constantBits{0, math.MaxUint64} {
			r, dst := Resampler{Scheme: scheme}, make([]int32, 1000)
			if r.Ancestors(dst, weights, rand.New(bits)); dst[0] != 0 || dst[999] != 9 {
				t.Errorf("%s draws from %d to %d", scheme, dst[0], dst[999])
			}
		}
	}
}
