package frame

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

func agreesWithStrconv(t *testing.T, text string) (taken bool) {
	got, _, ok := parseDecimal(text, '.')
	if want, err := strconv.ParseFloat(text, 64); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
		t.Fatalf("%q gives %v, and strconv %v, %v", text, got, want, err)
	}
	if n, ok := parseInt(text); ok && strconv.Itoa(n) != text {
		t.Fatalf("%q gives the integer %d", text, n)
	}
	return ok
}

func TestDecimalsRoundAsStrconvDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	taken := 0
	for range 200_000 {
		digits := strconv.FormatUint(rng.Uint64()>>rng.IntN(20), 10)
		point := 1 + rng.IntN(len(digits))
		halfway := fmt.Sprintf("%d.%04d", 1<<49+rng.Int64N(1<<48), 625+1250*rng.IntN(8)) // between two floats
		for _, text := range []string{digits[:point] + "." + digits[point:], "-0." + strings.Repeat("0", rng.IntN(10)) + digits, halfway} {
			if agreesWithStrconv(t, text) {
				taken++
			}
		}
	}
	if taken < 400_000 {
		t.Errorf("the fast way took only %d", taken)
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"0", "-0.0", "1.5", "562949953421312.0625", "0.000000000000000000000000001", "1.2345678:", "9223372036854775808"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesWithStrconv(t, text) })
}

func TestStrayCellsAreNamed(t *testing.T) {
	for cells, want := range map[string]string{
		"1|N/A": `row 2: "N/A"`, "1| ": `row 2: " "`, "1|2,5": "row 2: the comma", "1,5|N/A|ca. 3": `row 3: "ca. 3"`, "1|Inf": `row 2: "Inf"`,
	} {
		c := Strings("x", strings.Split(cells, "|"))
		var err error
		for row := 0; row < c.Len() && err == nil; row++ {
			_, err = c.Number(row)
		}
		if !strings.Contains(fmt.Sprint(err), `column "x", `+want) {
			t.Errorf("%s: got %v", cells, err)
		}
	}
}

func TestGotaSeesOurColumnsAndWeSeeIts(t *testing.T) {
	df := dataframe.New(series.New([]any{1.5, nil}, series.Float, "f"), series.New([]any{nil, 2}, series.Int, "i"),
		series.New([]any{"a", nil}, series.String, "s"), series.New([]any{true, nil}, series.Bool, "b"))
	f, err := View(df)
	if got := show(f); got != "f:float[1.5|] i:int[|2] s:string[a|] b:bool[true|]" {
		t.Fatal(got, err)
	}
	if back := f.Gota(); back.String() != df.String() || back.Subset([]int{1}).Elem(0, 1).String() != "2" {
		t.Errorf("got %v", back)
	}
	read, _ := ReadCSV(strings.NewReader("i,f\nN/A,null\n1,0.5\n"), Dialect{})
	if df := read.Gota(); !df.Elem(0, 0).IsNA() || !math.IsNaN(df.Col("i").Float()[0]) || !math.IsNaN(df.Col("f").Float()[0]) {
		t.Errorf("spelled missing values are not missing to Gota: %v", df)
	}
}
