package plots

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

const (
	million = 1_000_000
	spikeAt = 654_321 // counted from 1
)

// longFrames is a million steps of noise with gaps and one spike, and a path
// that flickers through its first half and then changes only at the spike.
var longFrames = sync.OnceValues(func() (posterior, path dataframe.DataFrame) {
	random := rand.New(rand.NewPCG(3, 4))
	steps, yes, labels := make([]int, million), make([]float64, million), make([]string, million)
	for i := range steps {
		steps[i], yes[i], labels[i] = i+1, 0.1*random.Float64(), "no"
		if i%97 == 0 {
			yes[i] = math.NaN()
		}
		if i < million/2 && random.IntN(2) == 0 {
			labels[i] = "yes"
		}
	}
	yes[spikeAt-1], labels[spikeAt-1] = 1, "yes"
	return rain(yes, ints("t", steps...)), dataframe.New(ints("t", steps...), texts("rain", labels...))
})

var longPlots = map[string]func(posterior, path dataframe.DataFrame) drawn{
	"Lines":   func(posterior, _ dataframe.DataFrame) drawn { return outcome(Lines(posterior)) },
	"HeatMap": func(posterior, _ dataframe.DataFrame) drawn { return outcome(HeatMap(posterior)) },
	"Path":    func(posterior, path dataframe.DataFrame) drawn { return outcome(Path(path, posterior)) },
	"FilterVsSmooth": func(posterior, path dataframe.DataFrame) drawn {
		return outcome(FilterVsSmooth(posterior, posterior, Truth(path, "rain")))
	},
}

func wantSmall(t *testing.T, d drawn) {
	t.Helper()
	for _, format := range []string{"svg", "png", "pdf"} {
		if size := len(render(t, d.ok(t), format)); size >= 1e6 {
			t.Errorf("the %s takes %d bytes", format, size)
		}
	}
}

func TestAMillionPointsStaySmall(t *testing.T) {
	for name, call := range longPlots {
		t.Run(name, func(t *testing.T) { wantSmall(t, call(longFrames())) })
	}
}

func TestSpikesSurviveThinning(t *testing.T) {
	posterior, path := longFrames()
	p := outcome(Probabilities(posterior, Truth(path, "rain"))).ok(t)
	if !slices.ContainsFunc(slices.Concat(strokes(p, distinct[0])...), func(at [2]float64) bool {
		return math.Abs(at[0]-spikeAt) < 1e-3 && math.Abs(at[1]-1) < 1e-9
	}) {
		t.Error("the line lost its spike")
	}

	// darkest looks at the pixels around a step.
	darkest := func(x float64, shade func(x float64) uint8) uint8 {
		least := uint8(255)
		for offset := -2000.0; offset <= 2000; offset += 200 {
			least = min(least, shade(x+offset))
		}
		return least
	}
	strip, heat := paint(p), paint(outcome(HeatMap(posterior)).ok(t))
	for name, shade := range map[string]func(float64) uint8{
		"strip":    func(x float64) uint8 { return strip.at(x, p.Y.Max, stripGap+labelStripHeight-0.7).R },
		"heat map": func(x float64) uint8 { return heat.at(x, 0, 0).R },
	} {
		if spike, calm := darkest(spikeAt, shade), darkest(800_000, shade); int(spike) > int(calm)-25 {
			t.Errorf("the %s lost its spike: shade %d beside %d", name, spike, calm)
		}
	}
}

func TestZoomingRestoresDetail(t *testing.T) {
	posterior, _ := longFrames()
	p := outcome(Probabilities(posterior)).ok(t)
	p.X.Min, p.X.Max = spikeAt-10.5, spikeAt+10.5
	if points := slices.Concat(strokes(p, distinct[0])...); len(points) != 21+2 {
		t.Errorf("drew %d points, want 21 and one at each edge", len(points))
	}
}

func TestManyShortSequencesStaySmall(t *testing.T) {
	const rows = 200_000
	ids, steps, yes := make([]int, rows), make([]int, rows), make([]float64, rows)
	for i := range ids {
		ids[i], steps[i], yes[i] = i/2, i%2, float64(i%7)/7
	}
	wantSmall(t, outcome(Probabilities(rain(yes, ints("sequence", ids...), ints("t", steps...)))))
}

func TestTwoThousandStates(t *testing.T) {
	const states, steps = 2000, 200
	times, labels := make([]int, steps), make([]string, steps)
	for i := range times {
		times[i], labels[i] = i+1, fmt.Sprint("s", 10*i+1)
	}
	columns := []series.Series{ints("t", times...)}
	for state := range states {
		probs := make([]float64, steps)
		if state%10 == 0 {
			probs[state/10] = 1
		}
		columns = append(columns, floats(fmt.Sprint("cell=s", state+1), probs...))
	}
	posterior := dataframe.New(columns...)
	path := dataframe.New(columns[0], texts("cell", labels...))
	for name, d := range map[string]drawn{
		"HeatMap":       outcome(HeatMap(posterior)),
		"Probabilities": outcome(Probabilities(posterior, Truth(path, "cell"))),
		"Path":          outcome(Path(path, posterior, Columns("cell=s1"))),
	} {
		wantSmall(t, d)
		if n := len(words(t, d.plot)); n > 45 {
			t.Errorf("%s has %d labels", name, n)
		}
	}
	wantWords(t, outcome(Probabilities(posterior)).ok(t), "P(cell), 6 likeliest of 2000", "s51")
}

// A PDF image is upright if the transforms in force when it is drawn keep y pointing up.
func TestImagesAreUprightInPDF(t *testing.T) {
	posterior, _ := longFrames()
	p := outcome(HeatMap(posterior)).ok(t)
	_, page, _ := bytes.Cut(render(t, p, "pdf"), []byte("stream\n"))
	inflated, err := zlib.NewReader(bytes.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(inflated)
	if err != nil {
		t.Fatal(err)
	}
	tokens, flipped := strings.Fields(string(content)), []bool{false}
	at := slices.Index(tokens, "Do")
	if at < 0 {
		t.Fatal("the page has no image")
	}
	for i, token := range tokens[:at] {
		switch top := len(flipped) - 1; token {
		case "q":
			flipped = append(flipped, flipped[top])
		case "Q":
			flipped = flipped[:top]
		case "cm":
			flipped[top] = flipped[top] != strings.HasPrefix(tokens[i-3], "-")
		}
	}
	if flipped[len(flipped)-1] {
		t.Error("the heat map is upside down")
	}
	if !bytes.HasPrefix(render(t, p, "eps"), []byte("%%!PS")) {
		t.Error("no EPS")
	}
}

func BenchmarkMillionPoints(b *testing.B) {
	posterior, path := longFrames()
	for name, call := range longPlots {
		for _, format := range []string{"svg", "png", "pdf"} {
			b.Run(name+"/"+format, func(b *testing.B) {
				for b.Loop() {
					d := call(posterior, path)
					if d.err != nil {
						b.Fatal(d.err)
					}
					writer, _ := d.plot.WriterTo(Width, Height, format)
					size, _ := writer.WriteTo(io.Discard)
					b.ReportMetric(float64(size)/1000, "kB")
				}
			})
		}
	}
}
