package plots

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestTickLabelsReadBackAsTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ranges := [][2]float64{{100.01, 100.09}, {-1, 1}, {-0.3, 0}, {1e9, 1e9 + 1e-3}, {0, 1e-200}, {-1e300, 1e300}}
	for range 2000 {
		low := random.NormFloat64() * math.Pow10(random.IntN(60)-30)
		ranges = append(ranges, [2]float64{low, low + math.Abs(low)*math.Pow(10, 2-12*random.Float64())})
	}
	for _, r := range ranges {
		ticks := numberTicks{}.Ticks(r[0], r[1])
		if len(ticks) < 2 || len(ticks) > 8 {
			t.Fatalf("%v has ticks %v", r, ticks)
		}
		for _, tick := range ticks {
			read, err := strconv.ParseFloat(tick.Label, 64)
			if err != nil || math.Abs(read-tick.Value) > (r[1]-r[0])/1000 || read == 0 && math.Signbit(read) {
				t.Fatalf("%v: %v is labelled %q", r, tick.Value, tick.Label)
			}
		}
	}
}

func TestWholeTicksSkipFractions(t *testing.T) {
	ticks := numberTicks{whole: true}.Ticks(0.5, 2.5)
	if len(ticks) != 2 || ticks[0].Label != "1" || ticks[1].Label != "2" {
		t.Errorf("got %v", ticks)
	}
}
