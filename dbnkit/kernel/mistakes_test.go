package kernel_test

import (
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
)

const salesCell = umbrellaCell + "\n" + frameImports + `
import ("errors"; "fmt"; "log"; "os"; "strconv")
fit, err := dbnkit.Fit(m, days, dbnkit.MaxIter(3), dbnkit.Tol(0))
df := dataframe.New(series.New([]float64{1, 3}, series.Float, "sales"), series.New([]int{5, 6}, series.Int, "temp"))`

func TestAFailedAssignmentKeepsTheOldValue(t *testing.T) {
	s := newSession(t)
	s.run(salesCell + `
df = df.Drop("temp")
sales, count := df.Col("sales"), 7
frames := map[string]dataframe.DataFrame{"a": df}
holder := struct{ fit dbnkit.FitResult }{fit}`)
	const failingFit = `dbnkit.Fit(m, days, dbnkit.Time("typo"))`
	for _, code := range []string{
		"fit, err := " + failingFit,
		"fit, err = " + failingFit,
		"var fit, err = " + failingFit,
		"holder.fit, err = " + failingFit,
		"for i := 0; i < 2; i++ { fit, err = " + failingFit + " }",
		"fit, err := " + failingFit + "\ndbnkit.Check(err)",
		"fit, err = " + failingFit + "\nif err != nil { log.Fatal(err) }",
		"df, err := " + failingFit,
		"df, err := " + failingFit + "\nif err != nil { panic(err) }",
		`count, err := strconv.Atoi("typo")`,
		`count, err = strconv.Atoi("typo"); dbnkit.Check(err)`,
		`df = df.Drop("typo")`,
		`df := df.Select([]string{"sales", "typo"}).Copy()`,
		`var df = df.Rename("new", "typo")`,
		`df = df.Arrange(dataframe.Sort("typo")); dbnkit.Check(df.Err)`,
		`if count < 0 {} else if f := df; true { df = f.Filter(dataframe.F{Colname: "typo"}) }`,
		`df = df.Mutate(df.Col("typo"))`,
		`count = len(df.GroupBy("typo").GetGroups())`,
		`p := &df; count = p.Col("typo").Len()`,
		`frames["a"] = df.Drop("typo")`,
		`sales = df.Col("typo")`,
		`count, sales := 8, df.Col("typo")`,
		"for i := 0; i < 2; i++ { fit, err = " + failingFit + "; dbnkit.Check(err) }",
		"if fit, err = " + failingFit + "; err != nil { log.Fatal(err) }",
		"holder.fit, err = " + failingFit + "\nfmt.Println(err)\ndbnkit.Check(err)",
		"fit, err := " + failingFit + "\nfmt.Println(err)\ndbnkit.Check(err)",
		"func recount() { count, err = strconv.Atoi(`typo`); dbnkit.Check(err) }\nrecount()",
		`for _, key := range []string{"a", "b"} { frames[key], err = dbnkit.ReadCSV("typo.csv") }; dbnkit.Check(err)`,
		`if true { sales = df.Col("typo"); dbnkit.Check(sales.Err) }`,
		`var sales = df.Col("typo"); dbnkit.Check(sales.Err)`,
		`df = (df.Drop("typo"))`,
		`frames = map[string]dataframe.DataFrame{"a": df.Drop("typo")}`,
		`df = append([]dataframe.DataFrame{}, df.Drop("typo"))[0]`,
		`df = df.GroupBy("sales").Aggregation([]dataframe.AggregationType{dataframe.Aggregation_MEAN}, []string{"typo"})`,
		"func shrink() { df = df.Drop(`typo`) }\nshrink()",
	} {
		s.fails(code, "typo")
		s.gives(`fmt.Sprint(fit.Trace.Nrow(), holder.fit.Trace.Nrow(), df.Nrow(), frames["a"].Nrow(), sales.Sum(), count)`, "4 4 2 2 4 7")
	}
	s.gives("len(frames)", "1")
	s.fails("count, err = strconv.Atoi(`x`)\nif err != nil { count = 5 }\npanic(`later`)", "later")
	s.gives("count", "5")
	for _, code := range []string{`if true { count = strconv.Atoi("x") }`, `var count = strconv.Atoi("x")`} {
		s.fails(code, "write `count, err = ...`")
	}
	s.fails(`df = df.Subset([]bool{true})`, "line 1: ")
	s.fails("1\n2\nshrink()", "line 3: in an earlier cell, line 1: unknown column")
}

func TestACellMayDealWithAFailureItself(t *testing.T) {
	s := newSession(t)
	s.run(salesCell)
	for code, want := range map[string]string{
		"bad := df.Drop(`typo`).Copy()\nbad.Err != nil":                                                                                                        "true",
		"df.Col(`typo`).Err != nil":                                                                                                                            "true",
		"if bad := df.Select(`typo`); bad.Error() != nil { fmt.Print(1) }":                                                                                     "1",
		"func pick(name string) dataframe.DataFrame { return df.Select(name).Copy() }\npick(`typo`).Err != nil":                                                "true",
		"n, err := strconv.Atoi(`x`)\nif err != nil { n = 5 }\nn":                                                                                              "5",
		"type tree struct { kids []int }\nfunc grow() (*tree, error) { return &tree{kids: []int{1}}, nil }\nroot, err := grow()\nlen(root.kids)":               "1",
		"func none() (fmt.Stringer, []int, error) { return nil, nil, nil }\na, b, err := none()\na == nil && b == nil":                                         "true",
		"total := 0\nouter: for i := 0; i < 3; i++ { switch { case i == 1: continue outer; case i == 0: total++; fallthrough; default: total += 10 } }\ntotal": "21",
		"c := make(chan string, 1)\nc <- `a`\nselect { case got := <-c: fmt.Print(got); default: }":                                                            "a",
		"fmt.Sprint(strconv.Atoi(`1`), 2)":                                                                                                                     "// warning: expression returns 2 values, using only the first one: [int error]\n1 2",
		"df.Nrow":                                                                                                                                              "a func() int: add (...) to call it",
		"list := []dataframe.DataFrame{df.Drop(`typo`)}\nlist[0].Err != nil":                                                                                   "true",
		"string('a') + string(rune(98))":                                                                                                                       "ab",
	} {
		s.gives(code, want)
	}
}

func TestExitsFailTheCell(t *testing.T) {
	s := newSession(t)
	s.run(salesCell)
	for code, want := range map[string]string{
		`log.Fatal(errors.New("no luck"))`:           "line 1: no luck",
		"1\n" + `log.Fatalf("%d left", 3)`:           "line 2: 3 left",
		`log.Fatalln("no", "luck")`:                  "line 1: no luck",
		`log.New(os.Stderr, "", 0).Fatal("no luck")`: "line 1: no luck",
		"func quit() { os.Exit(0) }\nquit()":         "line 2: the cell exited with status 0",
	} {
		s.fails(code+"\ndf = df.Select(0)", want)
	}
	s.gives("df.Ncol()", "2")
}

func TestAFailedGoroutineFailsTheCell(t *testing.T) {
	s := newSession(t)
	s.run(salesCell + "\nimport (`sync`; `time`)\nvar wg sync.WaitGroup")
	for _, code := range []string{
		`wg.Add(1); go func(text string) { defer wg.Done(); panic(text) }("typo"); wg.Wait()`,
		`go log.Fatal("typo"); for {}`,
		`wg.Go(func() { df = df.Drop("typo") }); wg.Wait()`,
		`time.AfterFunc(0, func() { log.Fatal("typo") }); time.Sleep(time.Hour)`,
	} {
		wantAll(t, s.fails(code, "typo").failure(), "line 1: in a goroutine")
		s.gives("df.Ncol()", "2")
	}
	s.gives("func count(c chan int, xs ...int) bool { c <- len(xs); return true }\nc := make(chan int)\ngo count(c, 7, 8)\ngot := <-c\ngot", "2")
}

func TestACellThatWaitsForAFailedGoroutineDoesNotHang(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	err := s.kernel.Execute(s.ctx, `go func() { panic("no luck") }(); <-make(chan int)`, func(jupyter.Message) {})
	if err == nil || !strings.Contains(err.Error(), "in a goroutine: no luck") {
		t.Errorf("ended with %v", err)
	}
}

func TestANumberIsNoString(t *testing.T) {
	s := newSession(t)
	s.run(salesCell + "\nlabel, labels, counts := `a`, []string{}, map[string]int{}\nconst one = 1")
	for _, code := range []string{
		`dbnkit.Hidden("regime", 1, 2)`,
		`dbnkit.Hidden("regime", one)`,
		`df.Col(1).Mean()`,
		`[][]string{{"a"}, {1}}`,
		`dbnkit.Args{"sd": 1}`,
		`map[string]bool{1: true}`,
		`dataframe.F{Colname: 1}`,
		`dbnkit.Candidate{Name: 2 - 1}`,
		`append(labels, 1)`,
		`label = 1`,
		`label += '1'`,
		`label == 1`,
		`counts[1]`,
		`var text string = 1`,
		`switch label { case 1: }`,
		`func name() string { return 1 }`,
		`(func() { for _, l := range labels { fmt.Print(l + 1) } })()`,
	} {
		s.fails(code, `a string is wanted here: write "1"`)
	}
}

func TestMessagesSayWhatToType(t *testing.T) {
	s := newSession(t)
	s.run(salesCell + "\nnames, n := []string{}, 2")
	for code, wants := range map[string][]string{
		`dbnkit.ReadCsv("a.csv")`:        {"did you mean dbnkit.ReadCSV?"},
		`x, err := dbnkit.Smoth(m, df)`:  {"did you mean dbnkit.Smooth?"},
		`var x dbnkit.FitResults`:        {"did you mean dbnkit.FitResult?"},
		`df.NRow()`:                      {"df, of type dataframe.DataFrame", "did you mean df.Nrow?"},
		`df.Col("sales").mean()`:         {`did you mean df.Col("sales").Mean?`},
		`fit.Save("m.json")`:             {"did you mean fit.Model.Save?"},
		`Smooth(m, df)`:                  {"did you mean dbnkit.Smooth?"},
		`dayz.Nrow()`:                    {"did you mean days?"},
		`max(1, 2)`:                      {"math.Max"},
		`plots.Probabilities(df)`:        {`import "github.com/dbnkit/dbn/plots"`},
		`stat.Mean(nil, nil)`:            {`import "gonum.org/v1/gonum/stat"`},
		`rand.Intn(3)`:                   {`import "math/rand"`},
		`import "dbnkit"`:                {`write import "github.com/dbnkit/dbn/dbnkit"`},
		`import "gota/series"`:           {`write import "github.com/go-gota/gota/series"`},
		`import "github.com/dbnkit/dbn"`: {`write import "github.com/dbnkit/dbn/dbnkit"`},
		`df.Col("sale").Mean()`:          {`unknown column "sale"`, `did you mean "sales"?`},
		`df.Drop("tmp").Nrow()`:          {`did you mean "temp"?`},
		`dbnkit.Smooth(fit, df)`:         {"argument 1 of dbnkit.Smooth must have type *dbnkit.Model", "write fit.Model", "func Smooth(m *Model, obs"},
		`dbnkit.Smooth(m)`:               {"not enough arguments", "func Smooth("},
		`df.Nrow(1)`:                     {"too many arguments", "func (df DataFrame) Nrow() int"},
		`dbnkit.Nodes(names)`:            {"write names..."},
		`dbnkit.Tol(n)`:                  {"write float64(n)"},
		`dbnkit.Predict(m, df, "7")`:     {"argument 3", "func Predict("},
		`n = df.Drop("temp")`:            {"dataframe.DataFrame"},
		`df.Col("a" - 1.5).Mean()`:       {"1.5"},
		`x := 1 +* )`:                    {"expected"},
		`for _, f := range []dbnkit.FitResult{fit} { f.MOdel.Nodes() }`:                    {"did you mean f.Model?"},
		`func f(own dataframe.DataFrame) { if c := own.Col("a"); c.Size() > c.Lenn() {} }`: {"c, of type series.Series", "Size"},
		`df["sales"]`:               {"df.Col(name)"},
		`df.sales`:                  {`df.Col("sales")`},
		`df.Col(sales)`:             {`is written "sales"`},
		`df.Col('sales')`:           {"double quotes"},
		`total = 3`:                 {":="},
		`dataframe.F{ColName: "a"}`: {`did you mean "Colname"?`},
		`go func() { df.NRow() }()`: {"did you mean df.Nrow?"},
		`(func() { df.NRow() })()`:  {"did you mean df.Nrow?"},
	} {
		failure := s.fails("// first\n"+code, "line 2: ").failure()
		wantAll(t, failure, append(wants, "   2 | "+code)...)
		for _, noise := range []string{"ast.", "·", "not a type", "not a package", "kernel install", "gota/dataframe."} {
			if strings.Contains(failure, noise) {
				t.Errorf("%s\nfailed with %q", code, failure)
			}
		}
	}
}
