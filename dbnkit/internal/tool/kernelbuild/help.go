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

// documented lists the packages whose comments the kernel carries. The last declares Node and CPD.
var documented = []string{dbnModule + "/dbnkit", dbnModule + "/plots", dbnModule + "/datasets", dbnModule + "/dbnkit/model"}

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

// describe adds the declaration and comment of each function and type as "PATH.Name", and of each method as ".Name".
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
	add := func(key string, declaration ast.Decl, comment string) {
		var text strings.Builder
		_ = format.Node(&text, positions, declaration) // it has just been parsed
		entries[key] += fmt.Sprintf("%s\n\n%s\n", &text, manual.Text(comment))
	}
	functions := manual.Funcs
	for _, t := range manual.Types {
		add(pkg.ImportPath+"."+t.Name, t.Decl, t.Doc)
		for _, method := range t.Methods {
			add("."+method.Name, method.Decl, method.Doc)
		}
		functions = append(functions, t.Funcs...)
	}
	for _, function := range functions {
		add(pkg.ImportPath+"."+function.Name, function.Decl, function.Doc)
	}
	return nil
}
