package plots_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/plots"
)

func ExampleLines() {
	weather := datasets.SeattleWeather()
	p, err := plots.Lines(weather, plots.Columns("temp_max", "temp_min"))
	dbnkit.Check(err)
	fmt.Println(p.X.Label.Text)
	// Output: date
}

func ExampleTrack() {
	robot := datasets.SimulateRobot(300, 1)
	m, err := dbnkit.ConstantVelocity([]string{"gps_x", "gps_y"}, dbnkit.Variances{Acceleration: 0.003, Noise: 1})
	dbnkit.Check(err)
	filtered, err := dbnkit.Filter(m, robot, dbnkit.Covariances())
	dbnkit.Check(err)

	p, err := plots.Track(filtered, "x", "y",
		plots.Readings(robot, "gps_x", "gps_y"), plots.Truth(robot, "true_x", "true_y"))
	dbnkit.Check(err)
	fmt.Println(p.Y.Label.Text, "against", p.X.Label.Text)
	// Output: y against x
}

func ExampleForecast() {
	nile := datasets.Nile()
	m, err := dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1469, Noise: 15099})
	dbnkit.Check(err)

	p, err := plots.Forecast(nile, dbnkit.Must(dbnkit.Predict(m, nile, 20, dbnkit.Time("year"))))
	dbnkit.Check(err)
	fmt.Println(p.Y.Label.Text, "from", p.X.Min, "to", p.X.Max)
	// Output: volume from 1870.5 to 1990.5
}

func TestTheManualsPlotsAreSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
		dbnkit.Discrete("umbrella", "yes", "no").Observe().Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")))
	dbnkit.Check(err)
	days := dataframe.LoadRecords([][]string{{"umbrella"}, {"yes"}, {"yes"}, {"no"}, {"no"}, {"yes"}})
	filtered, smoothed := dbnkit.Must(dbnkit.Filter(m, days)), dbnkit.Must(dbnkit.Smooth(m, days))

	p, err := plots.FilterVsSmooth(filtered, smoothed, plots.Observations(days, "umbrella"))
	dbnkit.Check(err)
	dbnkit.Check(plots.Save(p, "umbrella.png"))

	p.Y.Label.Text = "chance of rain"
	p.X.Min, p.X.Max = 1.5, 4.5 // zoom
	p.Add(plotter.NewGrid())
	p.Legend.TextStyle.Font.Size = 11 // the margin grows with the legend

	dbnkit.Check(plots.Save(p, "rain.png")) // 6.5 x 3.25 in; .png at 200 dpi, .svg or .pdf
	dbnkit.Check(p.Save(9*vg.Inch, 3*vg.Inch, "rain.pdf"))

	if files, _ := os.ReadDir("."); len(files) != 3 {
		t.Errorf("the files are %v", files)
	}
}
