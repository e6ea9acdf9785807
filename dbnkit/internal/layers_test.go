package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers has, for each folder, the others that its packages may import. "model" is the public modelling language.
var layers = map[string][]string{
	"base":    {},
	"num":     {"base"},
	"net":     {"base", "num", "model"},
	"data":    {"base", "num", "model", "net"},
	"infer":   {"base", "num", "model", "net", "data"},
	"learn":   {"base", "num", "model", "net", "data", "infer"},
	"result":  {"base", "num", "model", "net", "data", "infer", "learn"},
	"tool":    {"base"},
	"testing": {"base", "num", "model", "net", "data", "infer", "learn", "result", "dbnkit"},
}

const library = "github.com/dbnkit/dbn/dbnkit"

// layerOf returns the layer of an import path, or "" if it lies outside the library.
func layerOf(path string) string {
	if path == library {
		return "dbnkit"
	}
	rest, inside := strings.CutPrefix(path, library+"/")
	if !inside {
		return ""
	}
	layer, _, _ := strings.Cut(strings.TrimPrefix(rest, "internal/"), "/")
	return layer
}

// eachImport visits the imports of every source file, other than tests, below a folder.
func eachImport(t *testing.T, folder string, visit func(file, path string)) {
	t.Helper()
	err := filepath.WalkDir(folder, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			visit(filepath.ToSlash(file), strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointDown(t *testing.T) {
	eachImport(t, ".", func(file, path string) {
		own, _, _ := strings.Cut(file, "/")
		allowed, known := layers[own]
		if !known {
			t.Fatalf("%s is in no layer", file)
		}
		if other := layerOf(path); other != "" && other != own && !slices.Contains(allowed, other) {
			t.Errorf("%s imports %s, and layer %s may import only %v", file, path, own, allowed)
		}
	})
}

// The packages of infer that are not engines.
var sharedByEngines = []string{"engine", "driver", "plan", "stepping", "simulate", "factor", "points"}

func TestOnlyThePlannerKnowsTheEngines(t *testing.T) {
	eachImport(t, "..", func(file, path string) {
		name, inInfer := strings.CutPrefix(path, library+"/internal/infer/")
		if inInfer && !slices.Contains(sharedByEngines, name) && !strings.HasPrefix(file, "../internal/infer/") {
			t.Errorf("%s imports the engine %s; ask the planner for a capability instead", file, name)
		}
	})
}
