package reshape_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

// table reads rows that are set apart by " / ".
func table(text string) dataframe.DataFrame {
	return dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(strings.ReplaceAll(text, " / ", "\n"))))
}

// show undoes table, or gives "!" and the error.
func show(df dataframe.DataFrame, err error) string {
	if err != nil {
		return "!" + err.Error()
	}
	return strings.Join(tables.Of(df), " / ")
}

// expect takes a whole table, or "!" and part of an error.
func expect(t *testing.T, got, want string) {
	t.Helper()
	part, refused := strings.CutPrefix(want, "!")
	if refused && (got[0] != '!' || !strings.Contains(got, part)) || !refused && got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

type options = []dbnkit.Option

func TestDerive(t *testing.T) {
	for _, c := range []struct {
		text, formula string
		options       options
		want          string
	}{
		{"sequence,x / a,1 / b,10 / a,4 / b,30", "x - x[t-1]", nil, "sequence,x,y / a,1, / b,10, / a,4,3 / b,30,20"},
		{"x / 1 / NA / 3 / 4", "x[t-2]", nil, "x,y / 1, / NA, / 3,1 / 4,"},
		{"t,x / 1,1 / 2,2 / 4,4", "x[t-1]", nil, "!time is uneven"},
		{"t,x / 1,1 / 2,2 / 4,4", "x[t-1]", options{dbnkit.Gaps("fill")}, "t,x,y / 1,1, / 2,2,1 / 4,4,"},
		{"t,x / 1,1 / 2,2 / 4,4", "x[t-1]", options{dbnkit.Gaps("ignore")}, "t,x,y / 1,1, / 2,2,1 / 4,4,2"},
		{"t,x / 1,1 / 2,2 / 4,8", "(x - x[t-1])/dt", nil, "t,x,y / 1,1, / 2,2,1 / 4,8,3"},
		{"day,x / 2024-01-02,1 / 2024-01-01,2", "x[t-1]", nil, "!Sort (dbnkit sort)"},
		{"t,y / 2,1 / 1,2", "2*y", nil, "t,y / 2,2 / 1,4"},
		{"x / 1 / 2", "pi > 3", nil, "x,y / 1,1 / 2,1"},
		{"sky / clear / grey / NA", "sky == 'clear'", nil, "sky,y / clear,1 / grey,0 / NA,"},
		{"sky / clear / grey", "sky == 'claer'", nil, `!did you mean "clear"`},
		{"on / True / FALSE", "2*on", nil, "on,y / True,2 / FALSE,0"},
		{"x / 1 / TRUE / 2", "2*x", nil, `!row 2: "TRUE" is not a finite number`},
		{"x / 1 / 0", "log(x)", nil, "!row 2: the formula gives -Inf, x is 0"},
		{"x / 1 / -1", "sqrt(x)", nil, "!row 2: the formula gives NaN"},
		{"x / 1 / 0", "if(x > 0, log(x), NA)", nil, "x,y / 1,0 / 0,"},
		{"price / 1", "prise", nil, `!did you mean "price"`},
		{"x", "x + 1", nil, "x,y"},
	} {
		obs := table(c.text)
		expect(t, show(dbnkit.Derive(obs, "y", c.formula, c.options...)), c.want)
		expect(t, show(obs, nil), c.text)
	}
}

func TestSort(t *testing.T) {
	for text, want := range map[string]string{
		"t / 13/01/2024 / 02/02/2023 / 01/02/2024":                  "t / 02/02/2023 / 13/01/2024 / 01/02/2024",
		"t / Mar-20 / Feb-20 / Dec-19":                              "t / Dec-19 / Feb-20 / Mar-20",
		"t / 2024-10-27T02:10:00+01:00 / 2024-10-27T02:30:00+02:00": "t / 2024-10-27T02:30:00+02:00 / 2024-10-27T02:10:00+01:00",
		"sequence,t,x / 10,2,a / 9,5,b / 10,1,c / 10,1,d":           "sequence,t,x / 9,5,b / 10,1,c / 10,1,d / 10,2,a",
		"sequence,x / b,1 / a,2 / b,0":                              "sequence,x / a,2 / b,1 / b,0",
		"x / 2 / 1":                                                 "!nothing to sort by",
		"t,x / 2,1 / NA,1":                                          "!row 2: the time is missing",
	} {
		expect(t, show(dbnkit.Sort(table(text))), want)
	}
}

func TestSplitAt(t *testing.T) {
	for _, c := range [][4]string{
		{"t / 1 / 2 / 3", "3", "t / 1 / 2", "t / 3"},
		{"sequence / a / a / b / b", "2", "sequence / a / b", "sequence / a / b"},
		{"t / 31/12/2014 / 01/01/2015", "2015", "t / 31/12/2014", "t / 01/01/2015"},
		{"t / 31/01/2015 / 01/02/2015", "01/02/2015", "t / 31/01/2015", "t / 01/02/2015"},
		{"t / 2015Q2 / 2015Q3", "2015-07-01", "t / 2015Q2", "t / 2015Q3"},
		{"t / 2014-12-31T23:30:00-05:00 / 2015-01-01T00:30:00+01:00", "2015", "t / 2014-12-31T23:30:00-05:00", "t / 2015-01-01T00:30:00+01:00"},
		{"t / 2015-01-01T00:30:00+01:00 / 2015-01-01T01:30:00+01:00", "2015-01-01T00:00:00Z", "t / 2015-01-01T00:30:00+01:00", "t / 2015-01-01T01:30:00+01:00"},
		{"day / 2024-01-01 / 2024-01-02", "2", `!column "day" holds dates`, "!Time (--time)"},
		{"t / 1 / 2", "1", "!no row comes before", "!no row comes before"},
		{"t / 1 / 2", "2015-01-01", "!is no number", "!is no number"},
	} {
		before, rest, err := dbnkit.SplitAt(table(c[0]), c[1])
		expect(t, show(before, err), c[2])
		expect(t, show(rest, rest.Err), c[3])
	}
}

func TestSplitSequencesKeepsThemWhole(t *testing.T) {
	text := "sequence,t"
	for row := range 30 {
		text += fmt.Sprintf(" / s%d,%d", row%10, row/10)
	}
	splits := map[string]bool{}
	for seed := range 5 {
		kept, heldOut, err := dbnkit.SplitSequences(table(text), 0.3, dbnkit.Seed(seed))
		if err != nil || kept.Nrow() != 21 || heldOut.Nrow() != 9 {
			t.Fatal(kept, heldOut, err)
		}
		for _, id := range heldOut.Col("sequence").Records() {
			if strings.Contains(show(kept, nil), id+",") {
				t.Errorf("%s is on both sides", id)
			}
		}
		splits[show(heldOut, nil)] = true
	}
	if len(splits) < 2 {
		t.Error("the seed changes nothing")
	}
}

// The figures are those of pandas' describe.
func TestDescribeSkipsMissingCells(t *testing.T) {
	expect(t, show(dbnkit.Describe(table("x,sky,none / NA,a, / 9,NA, / 1,b, / NA,a, / 3,, / 3,a,"))),
		"column,type,count,missing,distinct,mean,sd,min,q25,median,q75,max / x,int,4,2,3,4,3.4641016151377544,1,2.5,3,4.5,9 / "+
			"sky,string,4,2,2,,,,,,, / none,int,0,6,0,,,,,,,")
}

func TestNewFrame(t *testing.T) {
	noon := time.Date(2024, 1, 2, 12, 0, 0, 0, time.UTC)
	expect(t, show(dbnkit.NewFrame("t", []time.Time{noon}, "n", []int{1}, "x", []float64{math.NaN()}, "on", []bool{true}, "s", series.Floats(4e-7))),
		"t,n,x,on,s / 2024-01-02T12:00:00Z,1,,true,4e-07")
	expect(t, show(dbnkit.NewFrame("a", []int{1}, "b", []string{})), `!column "b" has 0 cells`)
	expect(t, show(dbnkit.NewFrame("a", []int{1}, "a", []int{1})), "!a name of its own")
	expect(t, show(dbnkit.NewFrame("a", 1)), "!it is a int")
	expect(t, show(dbnkit.NewFrame("a")), "!a name and a slice")
}

func TestClean(t *testing.T) {
	obs := dbnkit.Must(dbnkit.NewFrame("id", []int{1, 2}, "x", []float64{-999, 2}, "y", []string{"a", "?"}))
	cleaned, err := dbnkit.Clean(obs, dbnkit.Missing("-999.0", "?"), dbnkit.AsText("id"))
	expect(t, show(cleaned, err)+fmt.Sprint(cleaned.Types()), "id,x,y / 1,,a / 2,2,[string float string]")
}

func TestCleanFindsMarksByValue(t *testing.T) {
	obs := dbnkit.Must(dbnkit.NewFrame("n", []int{-999, 2}, "single", []float64{float64(float32(-999.9)), -999.8}))
	expect(t, show(dbnkit.Clean(obs, dbnkit.Missing("-999.0", "-999.9"))), "n,single / ,NA / 2,-999.8")
}
