package simd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestContractionsMatchThePlainPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 1500 {
		k := Contraction{Form: Form(rng.IntN(3)), Run: 1 + rng.IntN(50), Height: 1}
		if k.Form == Scaled {
			k.Height += rng.IntN(MaxHeight)
		}
		for tile := range 3 {
			k.Tiles, k.Terms = append(k.Tiles, rng.Int32N(20)), append(k.Terms, rng.Int32N(20), rng.Int32N(20))
			for row := range k.Height {
				k.Tiles = append(k.Tiles, rng.Int32N(20), int32((tile*k.Height+row)*(k.Run+1)))
			}
		}
		x, y, got := uniforms(rng, 90), uniforms(rng, 90), uniforms(rng, 3*k.Height*(k.Run+1))
		want, more, maxSum := slices.Clone(got), rng.IntN(2) == 0, k.Form != Dotted && rng.IntN(2) == 0
		contract(&k, got, x, y, more, maxSum)
		if contractPlain(&k, want, x, y, more, maxSum); !floats.EqualApprox(got, want, 1e-13) {
			t.Fatalf("%+v, more %v, maxSum %v", k, more, maxSum)
		}
	}
}

func TestSurveyMatchesThePlainPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for n := 1; n < 200; n++ {
		xs := uniforms(rng, n)
		xs[rng.IntN(n)] *= float64(n % 2)
		sum, least, positive := Survey(xs)
		if s, l, p := surveyPlain(xs); !floats.EqualApprox([]float64{sum}, []float64{s}, 1e-13) || least != l || positive != p {
			t.Fatalf("%d numbers: got %v %v %v, want %v %v %v", n, sum, least, positive, s, l, p)
		}
	}
}
