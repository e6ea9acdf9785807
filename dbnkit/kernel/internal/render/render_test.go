package render

import (
	"image"
	"image/color"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
)

func form(t *testing.T, value any, mime string) string {
	t.Helper()
	outputs, err := Value(value)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := outputs[len(outputs)-1].Data[mime].(string)
	return text
}

func TestNumbersAreReadable(t *testing.T) {
	frame := dataframe.New(
		series.New([]string{"wet", "NaN", "a\nb"}, series.String, "day"),
		series.New([]float64{0.81818181, 4e-7, 0}, series.Float, "p"),
		series.New([]float64{12.8, 1e9, math.NaN()}, series.Float, "x"),
		series.New([]float64{math.Inf(-1), 3, -2e300}, series.Float, "ll"),
		series.New([]int{1, 2, 30}, series.Int, "t"))
	want := `day          p             x          ll   t
wet     0.8182          12.8        -Inf   1
NA    4.00e-07  1000000000.0           3   2
a\nb    0.0000            NA  -2.00e+300  30`
	if got := form(t, frame, "text/plain"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLabelsStayText(t *testing.T) {
	const hostile = `</td><img src=x onerror="alert(1)">`
	markup := form(t, dataframe.New(series.New([]string{hostile}, series.String, hostile)), "text/html")
	if strings.Contains(markup, "<img") || strings.Count(markup, "&lt;img src=x") != 2 {
		t.Error(markup)
	}
}

func TestLargeTablesShowTheirEndsWithoutCopying(t *testing.T) {
	numbers := make([]float64, 1_000_000)
	numbers[len(numbers)-1] = 77
	long := dataframe.New(series.Floats(numbers))
	wide := dataframe.LoadMatrix(mat.NewDense(500, 2000, numbers))
	for size, value := range map[string]any{
		"1000000 rows × 1 column":  long,
		"500 rows × 2000 columns":  wide,
		"1000 rows × 1000 columns": mat.NewDense(1000, 1000, numbers),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		text := form(t, value, "text/plain")
		runtime.ReadMemStats(&after)
		if !strings.HasSuffix(text, "77\n"+size) || strings.Count(text, "\n") != 2*endRows+2 {
			t.Errorf("%s:\n%s", size, text)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
			t.Errorf("%s: allocated %d bytes", size, allocated)
		}
	}
}

func TestEmptyFrame(t *testing.T) {
	if text := form(t, dataframe.DataFrame{}, "text/plain"); !strings.Contains(text, "0 rows × 0 columns") {
		t.Error(text)
	}
}

func TestReducedColoursStayClose(t *testing.T) {
	picture := image.NewRGBA(image.Rect(0, 0, 256, 16))
	for x := range 256 {
		for y := range 16 {
			picture.Set(x, y, color.RGBA{uint8(x), uint8(y), uint8(255 - x), 255})
		}
	}
	picture.Set(9, 9, color.RGBA{0, 255, 0, 255}) // a rare colour must not give way to the common ones
	reduced := reduceColours(picture)
	for i, index := range reduced.Pix {
		got := reduced.Palette[index].(color.RGBA)
		for channel, value := range []uint8{got.R, got.G, got.B} {
			if want := picture.Pix[4*i+channel]; math.Abs(float64(value)-float64(want)) > 8 {
				t.Fatalf("pixel %d, channel %d: %d became %d", i, channel, want, value)
			}
		}
	}
}
