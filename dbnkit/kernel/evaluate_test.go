package kernel_test

import (
	"strings"
	"testing"
)

const failingFunctions = `import ("errors"; "fmt")
func bad() (int, error) { return 0, errors.New("it broke") }
func good() (int, error) { return 7, nil }
func save() error { return errors.New("it broke") }`

func TestResults(t *testing.T) {
	s := newSession(t)
	s.run(failingFunctions)
	for code, want := range map[string]string{
		"":                                     "",
		"// a comment":                         "",
		"1 + 2":                                "3",
		"x := 1":                               "",
		"good()":                               "7",
		"nil":                                  "",
		`fmt.Println("hi")`:                    "hi\n",
		`fmt.Sprint("hi")`:                     "hi",
		"func none() {}\nnone()":               "",
		"var a = b + 1\nvar b = 2\na":          "3",
		`m := map[int]int{1: 2}; v := m[1]; v`: "2",
		`fmt.Print("a"); Show(1, 2); fmt.Print("b"); Display(3); 4`: "a12b34",
	} {
		s.gives(code, want)
	}
	wantAll(t, s.run("make([]int, 1000000)").text(), "more bytes")
	wantAll(t, s.run(`display.HTML("<i>x</i>")`).form("text/html"), "<i>x</i>")
	wantAll(t, s.run("type card struct{}\nfunc (card) HTML() string { return `<hr>` }\ncard{}").form("text/html"), "<hr>")
	wantAll(t, s.run("%help").text(), "%cd")
	s.gives("Display := 1.5", "")
	s.gives("Display", "1.5")
}

func TestErrorsCannotPassUnseen(t *testing.T) {
	s := newSession(t)
	s.run(failingFunctions)
	s.run("x, err := good()") // for the cases that only assign, in whatever order they come
	for code, want := range map[string]string{
		"bad()":                  "line 1: it broke",
		"save()\n1":              "line 1: it broke",
		"Show(bad())":            "it broke",
		"\nx, err := bad()":      "line 2: it broke",
		"x, problem := bad()\nx": "line 1: it broke",
		"var x, err = bad()":     "line 1: it broke",
		"err := save()":          "line 1: it broke",
		"x := bad()":             "line 1: the call returns 2 values, not one",
		"x, err := bad()\ny, err := good()\nif err != nil { panic(err) }": "line 1: it broke",
		"x, err := bad()\nif _, err := good(); err != nil {}":             "line 1: it broke",
		"for i := 0; i < 2; i++ {\n\tx, err := bad()\n}":                  "line 2: it broke",
		"for i := 0; i < 2; i++ {\n\tx, err = bad()\n}":                   "line 2: it broke",
		"f := func() int {\n\tx, err := bad()\n\treturn x\n}\nf()":        "line 2: it broke",
	} {
		if all := s.fails(code+"\n", want); all.text() != "" {
			t.Errorf("%s\nwent on to give %q", code, all.text())
		}
	}
	for code, want := range map[string]string{
		"x, err := good()\nx":                                                            "7",
		"x, _ := bad()\nx":                                                               "0",
		"x, err := bad()\nfmt.Print(err)":                                                "it broke",
		"x, err := bad()\n_ = err":                                                       "",
		`errEmpty := errors.New("kept")`:                                                 "",
		"x, err := bad()\nswitch { case err != nil: fmt.Print(1) }":                      "1",
		"x, err := bad()\nerr = errors.Join(err)\nfmt.Print(err)":                        "it broke",
		"if true { x, err = bad() } else { x, err = good() }\nfmt.Print(err)":            "it broke",
		"func named() (x int, err error) { x, err = bad(); return }\nfmt.Print(named())": "0 it broke",
	} {
		s.gives(code, want)
	}
}

func TestFailedCellKeepsOnlyWhatRan(t *testing.T) {
	s := newSession(t)
	s.run(`kept := "old"`)
	s.fails("kept := []int{1}\nnoSuchName", "line 2: undefined identifier: noSuchName")
	s.gives("kept", "old")
	s.fails("reached := 1\npanic(`stop`)\nkept := []int{1}\nunreached := []int{2}", "line 2: stop")
	s.gives("reached", "1")
	s.gives("kept", "old")
	s.fails("unreached", "undefined identifier")
	s.fails("x := (", "line 1: ")
}

func TestRedeclaration(t *testing.T) {
	s := newSession(t)
	s.run("z := 1.5\nname := `a`\nfunc both() (float64, string) { return z, name }")
	s.run("z := 2.5")
	s.gives("Show(both())", "2.5a")
	s.run("z := int(z) + 5\nname := []string{name}")
	s.gives("Show(z, name)", "7[a]")
	s.gives("Show(both())", "2.5a")

	s.run("func f() int { return 1 }\nfunc g() int { return f() }")
	s.gives("func f() int { return 2 }\ng()", "2")
	s.gives("func f(text string) string { return text }\nShow(g(), f(`x`))", "2x")

	const withMethod = "type point struct{ x int }\nfunc (p point) twice() int { return 2 * p.x }\nvar p = point{4}\np.twice()"
	s.gives(withMethod, "8")
	s.gives(withMethod, "8")
}

func TestImports(t *testing.T) {
	s := newSession(t)
	s.fails(`import ("fmt"; "example.invalid/nothing")`, `package "example.invalid/nothing" is not linked into this kernel`)
	s.fails(`func f() { import "slices" }`, "generic")
	s.gives("import \"gonum.org/v1/gonum/integrate/quad\"\nquad.Fixed(func(x float64) float64 { return 3 }, 0, 2, 1, nil, 0)", "6")
	s.gives("import (\"math\"; \"os\"; \"time\")\nShow(math.Pi, uint64(math.MaxUint64), 2*time.Second, os.ReadFile != nil)", "3.141592653589793"+"18446744073709551615"+"2s"+"true")
	s.gives(`import "gonum.org/v1/plot/plotter"
type line struct{ n int }
func (l line) Len() int { return l.n }
func (l line) XY(i int) (float64, float64) { return float64(i), 5 }
plotter.CopyXYs(line{2})`, "[{0 5} {1 5}]")
}

func TestPrinting(t *testing.T) {
	s := newSession(t)
	s.run(`import ("fmt"; "log"; "os"; "strings"); log.SetFlags(0); out := os.Stdout`)
	if got := s.run(`fmt.Print("x", strings.Repeat("é雨🌧", 100000))`).text(); got != "x"+strings.Repeat("é雨🌧", 100000) {
		t.Errorf("long text arrived with %d broken characters in %d bytes", strings.Count(got, "\ufffd"), len(got))
	}
	s.gives(`fmt.Fprint(out, "saved handle")`, "saved handle")
	s.gives(`log.Print("logged")`, "logged\n")
	s.run("os.Stdout.Close()")
	s.gives(`fmt.Print("reopened")`, "reopened")
}
