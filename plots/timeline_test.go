package plots

import (
	"math"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"
)

func TestKeyColumnsAreFound(t *testing.T) {
	p := []float64{0.1, 0.2, 0.3, 0.4}
	machines, steps := texts("machine", "a", "b", "a", "b"), ints("cycle", 1, 1, 2, 2)
	days := texts("day", "2015-01-01", "2015-01-02", "2015-01-03", "2015-01-04")
	noTime := floats("day", math.NaN(), math.NaN(), math.NaN(), math.NaN())
	for name, test := range map[string]struct {
		frame dataframe.DataFrame
		given settings
		want  keys
	}{
		"defaults":             {rain(p, ints("sequence", 1, 1, 2, 2), ints("t", 1, 2, 1, 2)), settings{}, keys{"sequence", "t"}},
		"own time":             {rain(p, days), settings{}, keys{"", "day"}},
		"own fractional time":  {rain(p, floats("seconds", 0.5, 1, 1.5, 2)), settings{}, keys{"", "seconds"}},
		"own sequence":         {rain(p, machines, ints("t", 1, 2, 3, 4)), settings{}, keys{"machine", "t"}},
		"both own":             {rain(p, machines, steps), settings{}, keys{"machine", "cycle"}},
		"sequence, own time":   {rain(p, ints("sequence", 1, 2, 1, 2), steps), settings{}, keys{"sequence", "cycle"}},
		"named":                {dataframe.New(floats("y", p...), steps, machines), settings{sequence: "machine", time: "cycle"}, keys{"machine", "cycle"}},
		"forecast, no time":    {rain(p, noTime, ints("horizon", 1, 2, 3, 4)), settings{}, keys{"", "horizon"}},
		"forecasts, no time":   {rain(p, machines, noTime, ints("horizon", 1, 1, 2, 2)), settings{}, keys{"machine", "horizon"}},
		"continuous":           {dataframe.New(machines, steps, floats("x.mean", p...)), settings{}, keys{"machine", "cycle"}},
		"soft evidence":        {rain(p), settings{}, keys{}},
		"years":                {dataframe.New(ints("year", 1871, 1872, 1873, 1874), floats("y", p...)), settings{}, keys{"", "year"}},
		"rising data, no time": {dataframe.New(floats("x", p...), floats("y", p...)), settings{}, keys{}},
		"a lone count":         {dataframe.New(ints("count", 1, 2, 3, 4)), settings{}, keys{}},
		"dates last":           {dataframe.New(floats("x", p...), floats("y", p...), days), settings{}, keys{"", "day"}},
	} {
		from, _ := newSource("test", test.frame)
		line, err := newTimeline(from, test.given)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := (keys{line.sequenceColumn, line.clock.name}); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestSequencesAreNeverJoined(t *testing.T) {
	frame := rain([]float64{0.1, 0.9, 0.2, 0.8}, texts("machine", "left", "right", "left", "right"), ints("cycle", 7, 7, 8, 8))
	p := outcome(Probabilities(frame)).ok(t)
	wantLines(t, strokes(p, distinct[0]), [][2]float64{{1, 0.1}, {2, 0.2}}, [][2]float64{{4, 0.9}, {5, 0.8}})
	wantWords(t, p, "left", "right", "machine (steps end to end)")

	p = outcome(Probabilities(frame, Only("right"))).ok(t)
	wantLines(t, strokes(p, distinct[0]), [][2]float64{{7, 0.9}, {8, 0.8}})

	p = outcome(Probabilities(frame, Only("right"), Observations(frame, "machine"))).ok(t)
	if slices.Contains(words(t, p), "left") {
		t.Error("the legend lists a label that is not drawn")
	}
}

func wantLines(t *testing.T, got [][][2]float64, want ...[][2]float64) {
	t.Helper()
	near := func(a, b [2]float64) bool { return math.Hypot(a[0]-b[0], a[1]-b[1]) < 1e-9 }
	if !slices.EqualFunc(got, want, func(a, b [][2]float64) bool { return slices.EqualFunc(a, b, near) }) {
		t.Errorf("drew %v, want %v", got, want)
	}
}

func TestDateAxes(t *testing.T) {
	for _, test := range []struct {
		from, to string
		want     []string
	}{
		{"2000-01-03", "2012-04-04", []string{"2005", "2010"}},
		{"2015-01-01", "2015-12-31", []string{"Jan", "2015", "Jul"}},
		{"2015-01", "2015-04", []string{"Feb", "Mar"}},
		{"2015-03-01", "2015-03-03", []string{"Mar 1", "Mar 2", "2015"}},
		{"2015-03-01T09:00:00+05:30", "2015-03-01T11:00:00+05:30", []string{"09:00", "10:00", "2015-03-01"}},
		{"2015-03-01T09:00:00.1Z", "2015-03-01T09:00:00.3Z", []string{"09:00:00.200"}},
	} {
		wantWords(t, outcome(Probabilities(rain([]float64{0.2, 0.9}, texts("t", test.from, test.to)))).ok(t), test.want...)
	}
}

func TestDatesInOtherSpellings(t *testing.T) {
	const firstOfFebruary = 1706745600
	y := floats("y", 1, 2)
	for _, days := range [][]string{{"01.02.2024", "03.02.2024"}, {"Feb 1, 2024", "Feb 3, 2024"}, {"2/1/24", "2/3/24"}, {"2024-02-01 01:00:00 +0100", "2024-02-03 02:00:00 +0200"}} {
		p := outcome(Lines(dataframe.New(y, texts("day", days...)), Dates("month-first"))).ok(t)
		if p.X.Label.Text != "day" || p.X.Min != firstOfFebruary-86400 || p.X.Max != firstOfFebruary+3*86400 {
			t.Errorf("%v gave the axis %q from %v to %v", days, p.X.Label.Text, p.X.Min, p.X.Max)
		}
	}
	if _, err := Lines(dataframe.New(y, texts("day", "2/1/24", "2/3/24"))); err == nil {
		t.Error("the order of day and month was guessed")
	}
}
