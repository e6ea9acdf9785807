package dbnkit

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// namedGroups are the groups of options that the comment of Option lists, so that a verb's need not.
var namedGroups = []struct {
	title string
	kind  callKind
}{{"data", forColumns}, {"inference", forEngine}, {"fitting", forFit}, {"files", forFile}}

// source is the package's own code, with its constants evaluated.
type source struct {
	files     *token.FileSet
	info      types.Info
	functions map[string]*ast.FuncDecl // methods too, as "Stream.Belief"
	optionDoc string
}

func readSource(t *testing.T) *source {
	s := &source{files: token.NewFileSet(), functions: map[string]*ast.FuncDecl{}}
	s.info.Types = map[ast.Expr]types.TypeAndValue{}
	paths, _ := filepath.Glob("*.go")
	var files []*ast.File
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(s.files, path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				name := d.Name.Name
				if d.Recv != nil {
					name = strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*") + "." + name
				}
				s.functions[name] = d
			case *ast.GenDecl:
				if strings.HasPrefix(d.Doc.Text(), "Option ") {
					s.optionDoc = d.Doc.Text()
				}
			}
		}
	}
	// The constants need no imports, so the errors for those are ignored.
	_, _ = (&types.Config{Error: func(error) {}}).Check("dbnkit", s.files, files, &s.info)
	return s
}

// kindOf returns the first callKind that a function names, or that one names to which it passes its options.
func (s *source) kindOf(function *ast.FuncDecl) (kind callKind) {
	ast.Inspect(function.Body, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if !ok || kind != 0 {
			return kind == 0
		}
		passesOptions := false
		for _, argument := range call.Args {
			if known := s.info.Types[argument]; known.Value != nil && known.Type.String() == "dbnkit.callKind" {
				bits, _ := constant.Uint64Val(known.Value)
				kind = callKind(bits)
			}
			passesOptions = passesOptions || types.ExprString(argument) == "options"
		}
		if callee := s.functions[types.ExprString(call.Fun)]; kind == 0 && passesOptions && callee != nil {
			kind = s.kindOf(callee)
		}
		return kind == 0
	})
	return kind
}

func lastType(fields *ast.FieldList) string {
	if fields.NumFields() == 0 {
		return ""
	}
	return types.ExprString(fields.List[len(fields.List)-1].Type)
}

// accepted lists the options that settle lets a call of some kind have.
func accepted(options []Option, kind callKind) (links []string) {
	for _, o := range options {
		if _, err := settle("", kind, []Option{o}); err == nil {
			links = append(links, "["+o.name+"]")
		}
	}
	return links
}

func TestEachVerbsCommentListsItsOptions(t *testing.T) {
	s := readSource(t)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.functions)), func(name string) bool { return !s.functions[name].Name.IsExported() })
	var options []Option
	for _, name := range names {
		if lastType(s.functions[name].Type.Results) == "Option" {
			options = append(options, option(name, s.kindOf(s.functions[name]), func(*settings) {}))
		}
	}
	check := func(place, doc, want string) {
		if !strings.Contains(strings.Join(strings.Fields(doc), " "), want) {
			t.Errorf("%s: the comment should say, broken into lines as you like:\n%s", place, want)
		}
	}
	members := map[string][]string{}
	for _, group := range namedGroups {
		members[group.title] = accepted(slices.DeleteFunc(slices.Clone(options), func(o Option) bool {
			return group.kind == forEngine && o.calls&forColumns != 0 || o.name == "Seed" || o.name == "Context" || o.name == "Progress"
		}), group.kind)
		check("type Option", s.optionDoc, group.title+": "+strings.Join(members[group.title], ", ")+".")
	}
	for _, name := range names {
		verb := s.functions[name]
		if lastType(verb.Type.Params) != "...Option" {
			continue
		}
		kind := s.kindOf(verb)
		links := accepted(options, kind)
		var titles []string
		for _, group := range namedGroups {
			if kind&group.kind != 0 {
				titles = append(titles, group.title)
				links = slices.DeleteFunc(links, func(link string) bool { return slices.Contains(members[group.title], link) })
			}
		}
		want := "Options: " + strings.Join(links, ", ")
		if last := len(titles) - 1; last > 0 {
			titles = []string{strings.Join(titles[:last], ", ") + " and " + titles[last]}
		}
		if titles != nil {
			want += ", and the [Option] values for " + titles[0]
		}
		check(s.files.Position(verb.Pos()).String()+": "+name, verb.Doc.Text(), want+".")
	}
}

func TestAnOptionThatWouldDoNothingIsRefused(t *testing.T) {
	m, obs := coupledRing(t, 2, 30)
	errs := map[string]error{}
	_, errs["Sweeps means nothing to LearnStructure"] = LearnStructure(obs, Sweeps(3))
	_, errs["MaxIter means nothing to NewLearner"] = NewLearner(m, MaxIter(3))
	_, errs["Tol means nothing to Maximize"] = Maximize(m, nil, Tol(1))
	_, errs["StandardErrors means nothing to Compare"] = Compare(nil, obs, StandardErrors(true))
	_, errs["Pseudocount means nothing to Backtest without Refit"] = Backtest(m, obs, 1, Seed(1), Pseudocount(1))
	for want, err := range errs {
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
