package kernelbuild

import (
	"context"
	"fmt"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
)

// documented lists the packages whose comments the kernel carries.
var documented = []string{
	dbnModule + "/dbnkit", dbnModule + "/dbnkit/model", dbnModule + "/plots", dbnModule + "/datasets",
	"github.com/go-gota/gota/dataframe", "github.com/go-gota/gota/series", "gonum.org/v1/plot",
}

// help returns a file of package main that declares the variable help, a kernel.Help for the given packages.
func (m Module) help(ctx context.Context, paths []string) ([]byte, error) {
	packages, err := m.listAll(ctx, paths...)
	if err != nil {
		return nil, err
	}
	entries := map[string]string{}
	for _, pkg := range packages {
		if err := describe(pkg, entries); err != nil {
			return nil, err
		}
	}
	return fmt.Appendf(nil, "package main\n\nvar help = %#v\n", entries), nil
}

// describe adds the declaration and comment of each function and type as "PATH.Name",
// and of each method and field as "PATH.Type.Name".
func describe(pkg listing, entries map[string]string) error {
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(pkg.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	manual, err := doc.NewFromFiles(positions, files, pkg.ImportPath)
	if err != nil {
		return err
	}
	spell := func(node ast.Node) string {
		var text strings.Builder
		_ = format.Node(&text, positions, node) // it has just been parsed
		return text.String()
	}
	add := func(name, declaration, comment string) {
		entries[pkg.ImportPath+"."+name] = fmt.Sprintf("%s\n\n%s", declaration, manual.Text(comment))
	}
	functions := manual.Funcs
	for _, t := range manual.Types {
		add(t.Name, spell(t.Decl), t.Doc)
		for _, method := range t.Methods {
			add(t.Name+"."+method.Name, spell(method.Decl), method.Doc)
		}
		for _, field := range fields(t) {
			for _, name := range field.Names {
				key := t.Name + "." + name.Name
				add(key, key+" "+spell(field.Type), field.Doc.Text()+field.Comment.Text())
			}
		}
		functions = append(functions, t.Funcs...)
	}
	for _, function := range functions {
		add(function.Name, spell(function.Decl), function.Doc)
	}
	return nil
}

// fields returns those of a struct, or the methods of an interface.
func fields(t *doc.Type) []*ast.Field {
	switch shape := t.Decl.Specs[0].(*ast.TypeSpec).Type.(type) {
	case *ast.StructType:
		return shape.Fields.List
	case *ast.InterfaceType:
		return shape.Methods.List
	}
	return nil
}
