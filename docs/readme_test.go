package docs

import (
	"image/png"
	"os"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/plots"
)

func readmeExample() {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
		dbnkit.Discrete("umbrella", "yes", "no").Observe().Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")))
	dbnkit.Check(err)
	days := dataframe.LoadRecords([][]string{{"umbrella"}, {"yes"}, {"yes"}, {"no"}, {"no"}, {"yes"}})
	filtered, smoothed := dbnkit.Must(dbnkit.Filter(m, days)), dbnkit.Must(dbnkit.Smooth(m, days))
	p, err := plots.FilterVsSmooth(filtered, smoothed, plots.Observations(days, "umbrella"))
	dbnkit.Check(err)
	dbnkit.Check(plots.Save(p, "umbrella.png"))
}

func TestTheReadmeShowsWhatItsExampleDraws(t *testing.T) {
	shown := pixels(t, "images/umbrella.png")
	t.Chdir(t.TempDir())
	readmeExample()
	drawn, differing := pixels(t, "umbrella.png"), 0
	for i := range min(len(shown), len(drawn)) {
		// Processors round the edges of lines differently.
		if max(shown[i], drawn[i])-min(shown[i], drawn[i]) > 0x4000 {
			differing++
		}
	}
	if len(shown) != len(drawn) || differing > 0 {
		t.Errorf("the README's picture has %d pixels and the example's %d; %d differ", len(shown), len(drawn), differing)
	}
}

// pixels returns the red of each pixel.
func pixels(t *testing.T, path string) (reds []uint32) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			red, _, _, _ := picture.At(x, y).RGBA()
			reds = append(reds, red)
		}
	}
	return reds
}
