package grid_test

import (
	"math"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestHeavyTailsWithoutEvidenceGoToParticles(t *testing.T) {
	m := build(state(normal("0", "1"), law("studentt", "mean", "0.9*x[t-1]", "scale", "0.3", "df", "3")), sensor(normal("x", "0.3")))
	obs := readings(0.1, 0.5, 1)
	filtered := must(dbnkit.Filter(m, obs))
	if filtered.Col("ess").Err == nil {
		t.Error("particles filtered a series without gaps")
	}
	want := filtered.Col("x.mean").Float()[2] * 0.9 * 0.9 * 0.9
	if got := must(dbnkit.Predict(m, obs, 3)).Col("x.mean").Float()[2]; !(math.Abs(got-want) < 0.05) {
		t.Errorf("the third forecast is %v, want %v", got, want)
	}
	if _, err := dbnkit.Backtest(m, readings(0.1, 0.5, 1, 0.3, 0), 3); err != nil {
		t.Error(err)
	}
	if _, err := dbnkit.Smooth(m, readings(0.1, nan, nan, nan, 1)); err != nil {
		t.Error(err)
	}
}
