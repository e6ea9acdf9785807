package kernel_test

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// The interpreter cannot call generic functions or range over functions, so the public packages must need neither.
func TestEveryExportedNameIsUsable(t *testing.T) {
	const module = "github.com/dbnkit/dbn/"
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Env: withoutCgo()}, module+"dbnkit", module+"dbnkit/tables", module+"plots", module+"datasets")
	must(t, err)
	s := newSession(t)
	for _, pkg := range loaded {
		s.run(fmt.Sprintf("import %q", pkg.PkgPath))
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				s.run(use(t, pkg.Name+"."+name, object))
			}
		}
	}
}

// use returns a cell that reaches a name, and for a type each of its fields and methods.
func use(t *testing.T, name string, object types.Object) string {
	if _, isType := object.(*types.TypeName); !isType {
		refuseIterator(t, name, object)
		return "_ = " + name
	}
	if basic, ok := object.Type().Underlying().(*types.Basic); ok && basic.Info()&types.IsNumeric == 0 && !types.Identical(basic, object.Type()) {
		t.Errorf("%s is a %v type of its own, which a cell cannot make from a literal", name, basic)
	}
	lines := []string{"func use(v *" + name + ") {"}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			refuseIterator(t, name, method.Obj())
			lines = append(lines, "_ = v."+method.Obj().Name())
		}
	}
	for _, field := range fields(object.Type()) {
		lines = append(lines, "v."+field+" = v."+field)
	}
	return strings.Join(lines, "\n") + "\n}"
}

func fields(t types.Type) (names []string) {
	if members, ok := t.Underlying().(*types.Struct); ok {
		for field := range members.Fields() {
			if field.Embedded() {
				names = append(names, fields(field.Type())...)
			} else if field.Exported() {
				names = append(names, field.Name())
			}
		}
	}
	return names
}

func refuseIterator(t *testing.T, name string, object types.Object) {
	if strings.Contains(object.Type().String(), "iter.Seq") {
		t.Errorf("%s: %v has an iterator, over which a cell cannot range", name, object)
	}
}

func TestCellsCanPassFunctions(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell + "\n" + frameImports)
	s.gives(`shard := dbnkit.Shard{Name: "days", Read: func() (dataframe.DataFrame, error) { return days, nil }}
inShards, err := dbnkit.FitShards(m, []dbnkit.Shard{shard, shard}, dbnkit.MaxIter(2), dbnkit.Tol(0))
inShards.Trace.Nrow()`, "3")
	s.gives(`twice := dbnkit.Functions{Draw: func(args []float64, rng *dbnkit.Random) float64 { return 2*args[0] + float64(rng.IntN(1)) }}
custom, err := dbnkit.NewModel(dbnkit.Parameter("a", 21), dbnkit.Scalar("x").Follows(dbnkit.Custom(twice, "a")))
dbnkit.Must(dbnkit.Simulate(custom, 1)).Col("x").Float()`, "[42]")
	s.gives(`stream, err := dbnkit.NewStream(m)
belief, err := stream.PushRow(dbnkit.Row{"umbrella": "yes"})
int(belief["rain=yes"] * 1000)`, "818")
	s.gives(`terms := dbnkit.Terms{Var: []dbnkit.Term{"2"}}
dbnkit.Linear(terms).Terms.Var[0] == "2" && dbnkit.Formula("poisson", dbnkit.Args{"rate": "1"}).Dist == "poisson"`, "true")
}

func TestLiteralOfALinkedStringTypeSaysWhatWorks(t *testing.T) {
	s := newSession(t)
	s.run(frameImports)
	for _, code := range []string{`[]series.Type{"int"}`, `series.Type("int")`} {
		s.fails(code, "write series.Type(x)")
	}
	s.gives(`x := "int"; series.Type(x) == series.Int`, "true")
}
