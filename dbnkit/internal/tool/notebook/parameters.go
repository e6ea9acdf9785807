package notebook

import (
	"encoding/csv"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// Record says how a notebook was run.
type Record struct {
	Parameters []Parameter `json:"parameters,omitzero"`
	Version    string      `json:"version"`
}

// Parameter is a name that a cell tagged "parameters" declares, with its value as Go.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// declaration is a parameter's place in its cell.
type declaration struct {
	Parameter
	cell     *Cell
	kind     string // its type, or "" if that cannot be read off the source
	from, to int    // the bytes of the value
}

// Parameters lists the notebook's parameters. A cell that is not made of statements has none.
func (nb *Notebook) Parameters() []Parameter {
	declared, _ := nb.declarations()
	var parameters []Parameter
	for _, d := range declared {
		parameters = append(parameters, d.Parameter)
	}
	return parameters
}

// SetParameter writes a value into the cell that declares name. The text is read
// as data of the declared type and written as a literal, so it can never be code.
func (nb *Notebook) SetParameter(name, text string) error {
	declared, err := nb.declarations()
	if err != nil {
		return err
	}
	if len(declared) == 0 {
		return errors.New(`the notebook has no parameters: declare them, as in days := 7, in a cell tagged "parameters"`)
	}
	var names []string
	for _, d := range declared {
		names = append(names, d.Name)
	}
	i := slices.Index(names, name)
	switch {
	case i < 0:
		return fmt.Errorf("unknown parameter %q %s", name, phrase.Choices(name, "parameters", names))
	case slices.Contains(names[i+1:], name):
		return fmt.Errorf("parameter %s is declared twice", name)
	}
	d := declared[i]
	value, err := spell(d.kind, text)
	if err != nil {
		return fmt.Errorf("parameter %s: %w", name, err)
	}
	if d.from == d.to {
		value = " = " + value
	}
	d.cell.Source = d.cell.Source[:d.from] + Text(value) + d.cell.Source[d.to:]
	return nil
}

func (nb *Notebook) declarations() (all []declaration, err error) {
	for i := range nb.Cells {
		if cell := &nb.Cells[i]; cell.runs() && cell.Tagged("parameters") {
			declared, problem := cell.declarations()
			all = append(all, declared...)
			err = errors.Join(err, problem)
		}
	}
	return all, err
}

// declarations parses the cell, after any imports, as the body of a function.
func (c *Cell) declarations() ([]declaration, error) {
	const clause, opening = "package cell;", "package cell; func _() {"
	source := string(c.Source)
	start := 0
	if head, _ := parser.ParseFile(token.NewFileSet(), "", clause+source, parser.ImportsOnly); len(head.Decls) > 0 {
		start = min(int(head.End()-head.FileStart)-len(clause), len(source))
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", opening+source[start:]+"\n}", 0)
	if err != nil {
		return nil, fmt.Errorf(`the cell tagged "parameters" must hold only imports and statements: %w`, err)
	}
	offset := func(pos token.Pos) int { return int(pos-file.FileStart) - len(opening) + start }
	var found []declaration
	for _, spec := range valueSpecs(file.Decls[0].(*ast.FuncDecl).Body) {
		for i, name := range spec.Names {
			d := declaration{Parameter: Parameter{Name: name.Name}, cell: c}
			switch {
			case len(spec.Values) == len(spec.Names):
				d.from, d.to = offset(spec.Values[i].Pos()), offset(spec.Values[i].End())
				d.Value = source[d.from:d.to]
				d.kind = literalType(spec.Values[i])
			case spec.Type != nil && len(spec.Names) == 1:
				d.from, d.to = offset(spec.End()), offset(spec.End())
				d.Value = "(zero)"
			default:
				continue
			}
			if spec.Type != nil {
				d.kind = types.ExprString(spec.Type)
			}
			found = append(found, d)
		}
	}
	return found, nil
}

// valueSpecs gives the declarations by var, const and := one form.
func valueSpecs(body *ast.BlockStmt) (specs []*ast.ValueSpec) {
	for _, statement := range body.List {
		switch statement := statement.(type) {
		case *ast.AssignStmt:
			spec := &ast.ValueSpec{Values: statement.Rhs}
			for _, target := range statement.Lhs {
				if name, ok := target.(*ast.Ident); ok && statement.Tok == token.DEFINE {
					spec.Names = append(spec.Names, name)
				}
			}
			specs = append(specs, spec)
		case *ast.DeclStmt:
			for _, spec := range statement.Decl.(*ast.GenDecl).Specs {
				if values, ok := spec.(*ast.ValueSpec); ok {
					specs = append(specs, values)
				}
			}
		}
	}
	return specs
}

// literalType returns the type of a constant expression or of a slice literal, or "".
func literalType(value ast.Expr) string {
	if list, ok := value.(*ast.CompositeLit); ok && list.Type != nil {
		return types.ExprString(list.Type)
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(value))
	if err != nil || result.Value == nil {
		return ""
	}
	return types.Default(result.Type).String()
}

// spell returns Go that has the given type and the value that text stands for.
func spell(kind, text string) (string, error) {
	element, isList := strings.CutPrefix(kind, "[]")
	object, _ := types.Universe.Lookup(element).(*types.TypeName)
	var basic *types.Basic
	if object != nil {
		basic, _ = object.Type().(*types.Basic)
	}
	if basic == nil || basic.Info()&types.IsComplex != 0 {
		return "", errors.New("it must be declared with a literal string, number or bool, or a slice of those")
	}
	if !isList {
		value, err := literal(basic, text)
		if !slices.Contains([]string{"string", "bool", "int", "float64"}, kind) {
			value = kind + "(" + value + ")"
		}
		return value, err
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return "", fmt.Errorf("a %s is written as a line of CSV, such as a,b: %w", kind, err)
	}
	items := slices.Concat(rows...)
	for i, item := range items {
		if items[i], err = literal(basic, item); err != nil {
			return "", err
		}
	}
	return kind + "{" + strings.Join(items, ", ") + "}", nil
}

func literal(kind *types.Basic, text string) (string, error) {
	if kind.Kind() == types.String {
		return strconv.Quote(text), nil
	}
	text = strings.TrimSpace(text)
	bits := 8 * int(types.SizesFor("gc", "amd64").Sizeof(kind))
	var value any
	var err error
	switch info := kind.Info(); {
	case info&types.IsBoolean != 0:
		value, err = strconv.ParseBool(text)
	case info&types.IsUnsigned != 0:
		value, err = strconv.ParseUint(text, 10, bits)
	case info&types.IsInteger != 0:
		value, err = strconv.ParseInt(text, 10, bits)
	default:
		value, err = floatLiteral(text, bits)
	}
	if err != nil {
		return "", fmt.Errorf("%.60q is not a value of its type, %s", text, kind)
	}
	return fmt.Sprint(value), nil
}

// floatLiteral always has a point or an exponent, without which := would declare an int.
func floatLiteral(text string, bits int) (string, error) {
	x, err := strconv.ParseFloat(text, bits)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return "", strconv.ErrSyntax
	}
	text = strconv.FormatFloat(x, 'g', -1, bits)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text, nil
}
