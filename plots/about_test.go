package plots

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

func TestALargeConfusionMatrixKeepsItsLabelsAndCounts(t *testing.T) {
	for _, classes := range []int{17, 40} {
		var truth, wanted []string
		for i := range classes {
			name := fmt.Sprint("activity number ", i)
			truth = append(truth, slices.Repeat([]string{name}, 1001+i)...)
			wanted = append(wanted, name, strconv.Itoa(1001+i))
		}
		p := outcome(Confusion(dataframe.New(texts("truth", truth...), texts("guess", truth...)), "truth", "guess")).ok(t)
		width, height := Size(p)
		svg, err := Render(p, "svg", width, height)
		if err != nil {
			t.Fatal(err)
		}
		for i, txt := range wanted {
			if times := strings.Count(string(svg), ">"+txt+"<"); times != 2-i%2 {
				t.Errorf("%d classes: %q is written %d times", classes, txt, times)
			}
		}
	}
}

func TestOverlaidSequencesShareTheirTimeAxis(t *testing.T) {
	draws := dataframe.New(ints("chain", 1, 2, 1, 2, 2), ints("draw", 10, 10, 20, 20, 30), floats("phi", 1, 5, 2, 6, 7))
	options := []Option{Sequence("chain"), Time("draw"), Overlay()}
	p := outcome(Lines(draws, options...)).ok(t)
	wantWords(t, p, "chain 1", "chain 2", "draw", "phi")
	for i, want := range []string{"[[[10 1] [20 2]]]", "[[[10 5] [20 6] [30 7]]]"} {
		if got := fmt.Sprintf("%.0f", strokes(p, distinct[i])); got != want {
			t.Errorf("chain %d runs through %s, want %s", i+1, got, want)
		}
	}
	if _, err := Lines(draws, append(options, Observations(draws, "phi"))...); err == nil {
		t.Error("a strip was drawn over sequences that overlap")
	}
}

func TestNoHueStandsForTwoThings(t *testing.T) {
	data := dataframe.New(floats("a", 1, 1, 1), floats("b", 2, 2, 2), floats("c", 3, 3, 3),
		texts("speaker", "x", "y", "z"), texts("again", "x", "y", "z"))
	p := paint(outcome(Lines(data, Observations(data, "speaker", "again"))).ok(t))
	seen := []color.NRGBA{pale(distinct[0]), pale(distinct[1]), pale(distinct[2])}
	for _, x := range []float64{0.7, 1.7, 2.7} {
		lower := p.at(x, p.plot.Y.Max, stripGap+labelStripHeight/2)
		upper := p.at(x, p.plot.Y.Max, 2*stripGap+1.5*labelStripHeight)
		if slices.Contains(seen, lower) || upper != lower {
			t.Errorf("at %v the strips are %v and %v, and these are taken: %v", x, upper, lower, seen)
		}
		seen = append(seen, lower)
	}

	path := dataframe.New(ints("t", 1, 2, 3), texts("state", "p", "q", "r"), floats("logprob", 0, 0, 0))
	shaded := outcome(Path(path, data.Mutate(floats("d", 4, 4, 4)))).ok(t)
	for _, hue := range distinct[:3] {
		if lines := strokes(shaded, hue); lines != nil {
			t.Errorf("a line has the hue %v of a state", hue)
		}
	}
}

func TestDescribe(t *testing.T) {
	data := dataframe.New(ints("year", 2001, 2002, 2003), floats("north", 0, 1, 2), floats("south", 4, 5, 6))
	const want = "Sales. Line chart. Horizontal axis: year, marked from 2001 to 2003. Vertical axis: value, marked from 0 to 6. Legend: north, south."
	if got := Describe(outcome(Lines(data, Title("Sales"))).ok(t)); got != want {
		t.Errorf("got %q", got)
	}
	if got := Describe(plot.New()); got != "Plot." {
		t.Errorf("an empty plot of gonum's is %q", got)
	}
}
