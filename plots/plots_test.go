package plots

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"golang.org/x/image/font/gofont/gomono"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

var (
	threeDays = ints("t", 1, 2, 3)
	filtered  = rain([]float64{0.8, 0.9, 0.2}, threeDays)
	smoothed  = rain([]float64{0.85, 0.7, 0.2}, threeDays)
	decoded   = dataframe.New(threeDays, texts("rain", "yes", "yes", "no"), floats("logprob", -2, -2, -2))
	seen      = dataframe.New(texts("umbrella", "yes", "", "no"), texts("rain", "yes", "no", "no"), floats("wind", 3.5, 1.5, 2.5))
	emTrace   = dataframe.New(ints("iteration", 0, 1, 2), floats("loglik", -9, -5, -4), floats("objective", -9, -5, -4))
)

func everyPlot() map[string]drawn {
	return map[string]drawn{
		"Probabilities":  outcome(Probabilities(smoothed, States("no", "yes"))),
		"FilterVsSmooth": outcome(FilterVsSmooth(filtered, smoothed, Observations(seen, "umbrella", "wind"), Truth(seen, "rain"))),
		"HeatMap":        outcome(HeatMap(smoothed, Truth(seen, "rain"))),
		"Path":           outcome(Path(decoded, seen)),
		"staircase":      outcome(Path(decoded, seen.Drop("wind"))),
		"Lines":          outcome(Lines(smoothed, Title("Rain"))),
		"Trace":          outcome(Trace(emTrace)),
		"Traces":         outcome(Traces([]string{"a", "b"}, []dataframe.DataFrame{emTrace, emTrace})),
		"Confusion":      outcome(Confusion(seen, "rain", "umbrella")),
	}
}

func TestEveryPlotSavesWithLabelsAndAClearLegend(t *testing.T) {
	for name, d := range everyPlot() {
		t.Run(name, func(t *testing.T) {
			p := d.ok(t)
			if p.X.Label.Text == "" || p.Y.Label.Text == "" {
				t.Error("an axis has no label")
			}
			wantWords(t, p, p.X.Label.Text, p.Y.Label.Text)
			if !bytes.Equal(render(t, p, "svg"), render(t, p, "svg")) {
				t.Error("a second drawing differs")
			}
			if _, err := png.Decode(bytes.NewReader(render(t, p, "png"))); err != nil {
				t.Error(err)
			}
			if !bytes.HasPrefix(render(t, p, "pdf"), []byte("%PDF")) {
				t.Error("not a PDF")
			}
			p.Legend.TextStyle.Font.Size = 14
			p.Legend.Add("an entry of the user's", swatch(ink))
			page := draw.NewCanvas(new(recorder.Canvas), Width, Height)
			if legend := Width + p.Legend.XOffs - p.Legend.Rectangle(page).Size().X; p.DataCanvas(page).Max.X >= legend {
				t.Error("the legend covers data")
			}
		})
	}
}

func TestFilterVsSmoothDrawsEachFrame(t *testing.T) {
	p := outcome(FilterVsSmooth(filtered, smoothed, Observations(seen, "umbrella"), Truth(seen, "rain"))).ok(t)
	wantLines(t, strokes(p, distinct[1]), [][2]float64{{1, 0.8}, {2, 0.9}, {3, 0.2}})
	wantLines(t, strokes(p, distinct[0]), [][2]float64{{1, 0.85}, {2, 0.7}, {3, 0.2}})
	wantWords(t, p, "filtered", "smoothed", "P(rain = yes)", "umbrella", "rain (truth)")

	img := paint(p)
	truth := stripGap + labelStripHeight/2
	umbrella := truth + stripGap + labelStripHeight
	if img.at(0.7, p.Y.Max, truth) != darkGrey || img.at(1.7, p.Y.Max, truth) != lightGrey {
		t.Error("the truth strip is not yes, no")
	}
	if img.at(0.7, p.Y.Max, umbrella) != darkGrey || img.at(1.7, p.Y.Max, umbrella) != white {
		t.Error("the umbrella strip is not yes, missing")
	}
}

func TestPathShadesByState(t *testing.T) {
	p := outcome(Path(decoded, seen, States("yes", "no"))).ok(t)
	img := paint(p)
	yes, no := mix(distinct[0], white, paleness), mix(distinct[1], white, paleness)
	if img.at(1, 2, 0) != yes || img.at(2, 3, 0) != yes || img.at(3, 3, 0) != no {
		t.Error("the background is not yes, yes, no")
	}
	wantWords(t, p, "wind", "yes", "no")
}

func TestConfusionCountsTruthDownAndPredictionsAcross(t *testing.T) {
	cases := dataframe.New(floats("truth", 2, 2, 2, 10, 10), texts("guess", "2", "10", "10", "10", ""))
	from, _ := newSource("cases", cases)
	labels, counts, err := countPairs(from, "truth", "guess", nil)
	if got := fmt.Sprint(labels, counts, err); got != "[2 10 (missing)] [[1 2 0] [0 1 1] [0 0 0]] <nil>" {
		t.Errorf("got %s", got)
	}
	img := paint(outcome(Confusion(cases, "truth", "guess")).ok(t))
	if img.at(1.3, 0, 0) != along(blues, 1) || img.at(0.3, 1, 0) != along(blues, 0) {
		t.Error("the cells are misplaced")
	}
}

func TestTraceShowsAnObjectiveOnlyIfItDiffers(t *testing.T) {
	if slices.Contains(words(t, outcome(Trace(emTrace)).ok(t)), "objective") {
		t.Error("an equal objective is drawn")
	}
	wantWords(t, outcome(Trace(emTrace.Mutate(floats("objective", -10, -6, -5)))).ok(t), "objective")
}

func TestLinesBreakAtGaps(t *testing.T) {
	p := outcome(Lines(dataframe.New(floats("y", 1, 2, math.NaN(), 3, 4, math.Inf(-1), 5, 6)))).ok(t)
	wantLines(t, strokes(p, distinct[0]), [][2]float64{{1, 1}, {2, 2}}, [][2]float64{{4, 3}, {5, 4}}, [][2]float64{{7, 5}, {8, 6}})

	lone := make([]float64, 100)
	for i := range lone {
		lone[i] = math.NaN()
	}
	lone[50] = 7
	if paint(outcome(Lines(dataframe.New(floats("y", lone...)))).ok(t)).at(51, 7, 0) != distinct[0] {
		t.Error("a lone point is not drawn")
	}
}

func TestConstantSeriesAreDrawn(t *testing.T) {
	for _, v := range []float64{0, 1, -3, 1e18, 1e300, 1e-290} {
		for _, values := range [][]float64{{v}, {v, v, v}} {
			p := outcome(Lines(dataframe.New(floats("y", values...)))).ok(t)
			if len(words(t, p)) < 5 || paint(p).at(1, v, 0) != distinct[0] {
				t.Errorf("%v is not drawn", values)
			}
		}
	}
}

func TestZeroOnALogAxis(t *testing.T) {
	p := outcome(Probabilities(rain([]float64{1e-12, 0, 1}, threeDays), LogY())).ok(t)
	wantWords(t, p, "1e-12", "1e-06", "1")
}

func TestConstantAndInfiniteHeatMaps(t *testing.T) {
	img := paint(outcome(HeatMap(rain([]float64{0.5, math.Inf(-1), 0.5}, threeDays))).ok(t))
	if img.at(1, 0, 0) != along(blues, 0.5) || img.at(3, 1, 0) != along(blues, 0.5) || img.at(2, 0, 0) != white {
		t.Error("want the middle shade, with a blank for the infinite value")
	}
}

func TestTextStaysText(t *testing.T) {
	p := outcome(Lines(dataframe.New(floats("<script>&\x01雨", 1, 2), floats("b", 2, 1)))).ok(t)
	p.Title.Text = "set\x00later"
	wantWords(t, p, "<script>& 雨", "set later")
}

func TestOtherFormatsGetOutlinesBeyondASCII(t *testing.T) {
	for _, title := range []string{"é", "σ", "雨"} {
		var record recorder.Canvas
		style := outcome(Trace(emTrace)).ok(t).Title.TextStyle
		page := draw.NewCanvas(&record, Width, Height)
		page.FillText(style, page.Center(), title)
		if fill, ok := record.Actions[len(record.Actions)-1].(*recorder.Fill); !ok || len(fill.Path) < 4 {
			t.Errorf("%q has no outline", title)
		}
	}
}

func TestFontReplacesAllText(t *testing.T) {
	file := filepath.Join(t.TempDir(), "mono.ttf")
	if err := os.WriteFile(file, gomono.TTF, 0o600); err != nil {
		t.Fatal(err)
	}
	p := outcome(HeatMap(smoothed, Font(file))).ok(t)
	if style := p.X.Tick.Label; style.Width("iii") != style.Width("mmm") {
		t.Error("the font is not the monospaced one")
	}
	if left := words(t, p); len(left) > 0 {
		t.Errorf("%q would depend on the reader's fonts", left)
	}
	render(t, p, "pdf")
}

func TestSave(t *testing.T) {
	p, dir := outcome(Trace(emTrace)).ok(t), t.TempDir()
	for name, start := range map[string]string{"a.svg": "<?xml", "a.PNG": "\x89PNG", "a.pdf": "%PDF"} {
		err := Save(p, filepath.Join(dir, name))
		if saved, _ := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.HasPrefix(saved, []byte(start)) {
			t.Errorf("%s: %v", name, err)
		}
	}
	unknown := filepath.Join(dir, "a.doc")
	if Save(p, unknown) == nil || Save(nil, filepath.Join(dir, "b.svg")) == nil {
		t.Error("want errors")
	}
	if _, err := os.Stat(unknown); err == nil {
		t.Error("a failed Save left a file")
	}
}

func TestAFailedFrameGivesItsCause(t *testing.T) {
	cause := errors.New("impossible evidence")
	failed := dataframe.DataFrame{Err: cause}
	for i, d := range []drawn{
		outcome(Probabilities(failed)), outcome(HeatMap(failed)), outcome(Lines(failed)), outcome(Trace(failed)),
		outcome(FilterVsSmooth(failed, smoothed)), outcome(FilterVsSmooth(filtered, failed)),
		outcome(Path(failed, seen)), outcome(Path(decoded, failed)), outcome(Confusion(failed, "a", "b")),
		outcome(Traces([]string{"a"}, []dataframe.DataFrame{failed})),
		outcome(HeatMap(smoothed, Truth(failed, "rain"))), outcome(Lines(seen, Observations(failed, "rain"))),
	} {
		if !errors.Is(d.err, cause) || d.plot != nil {
			t.Errorf("call %d: got %v", i, d.err)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	lines := func(columns ...series.Series) drawn { return outcome(Lines(dataframe.New(columns...))) }
	y := floats("y", 1, 2)
	for want, d := range map[string]drawn{
		`column "y", row 2: "N/A" is not a number`: lines(texts("y", "1.5", "N/A")),
		`column "t", row 2: "1" is no later`:       lines(ints("t", 2, 1), y),
		`column "t", row 1: "NaN" is not a time`:   lines(floats("t", math.NaN(), 1), y),
		`row 2: "2015-13-01" is not a time like`:   lines(texts("day", "2015-01-01", "2015-13-01"), y),
		`row 2: "2015-01-01" is no later`:          lines(texts("day", "2015-01-02", "2015-01-01"), y),
		`row 2: "" names no sequence`:              lines(texts("sequence", "a", ""), y),
		"every value is missing":                   lines(floats("y", math.NaN(), math.NaN())),
		"too far apart":                            lines(floats("y", -1e308, 1e308)),
		"no numeric column":                        lines(texts("y", "a", "b")),
		"has no rows":                              outcome(Lines(dataframe.DataFrame{})),
		`no column "typo"; it has ["umbrella"`:     outcome(Lines(seen, Columns("typo"))),
		`no discrete node "snow"; it has ["rain"]`: outcome(HeatMap(smoothed, Node("snow"))),
		`no column "rain=maybe"`:                   outcome(Probabilities(smoothed, States("maybe"))),
		"no node=state columns":                    outcome(HeatMap(decoded)),
		"no column of states":                      outcome(Path(smoothed, seen)),
		"has 1 rows but the smoothed frame has 3":  outcome(FilterVsSmooth(filtered.Subset(0), smoothed)),
		`row 3: "4" is "3" in the smoothed frame`:  outcome(FilterVsSmooth(filtered.Mutate(ints("t", 1, 2, 4)), smoothed)),
		"option Node means nothing":                outcome(Trace(emTrace, Node("rain"))),
		"an option is empty":                       outcome(Trace(emTrace, Option{})),
		"Only needs a sequence column":             outcome(Lines(seen, Only("1"))),
		`no sequence "9"`:                          outcome(Lines(seen.Mutate(ints("sequence", 1, 1, 2)), Only("9"))),
		"LogY needs a value above zero":            outcome(Lines(emTrace, LogY())),
		"font absent.ttf":                          outcome(Trace(emTrace, Font("absent.ttf"))),
		"2 names for 0 traces":                     outcome(Traces([]string{"a", "b"}, nil)),
	} {
		if d.err == nil || !strings.Contains(d.err.Error(), want) {
			t.Errorf("got %v, want %q", d.err, want)
		}
	}
}
