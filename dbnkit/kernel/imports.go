package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cosmos72/gomacro/imports"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// checkImports refuses packages that are not linked. The interpreter would
// download them and try to build a plugin, which fails slowly without cgo.
func (r *review) checkImports(cell []ast.Node) (err error) {
	for _, spec := range unlinkedImports(cell) {
		err = errors.Join(err, lineError{r.lineAt(spec.Pos()), unlinked(importedPath(spec))})
	}
	return err
}

func unlinkedImports(cell []ast.Node) (specs []*ast.ImportSpec) {
	inspect(cell, func(node ast.Node) {
		if spec, ok := node.(*ast.ImportSpec); ok {
			if _, linked := imports.Packages[importedPath(spec)]; !linked {
				specs = append(specs, spec)
			}
		}
	})
	return specs
}

func importedPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

func unlinked(asked string) error {
	if asked == "slices" || asked == "maps" || asked == "cmp" {
		return fmt.Errorf("package %q is not linked into this kernel: its functions are generic, and the interpreter cannot call those", asked)
	}
	// A path without a host, or under dbnkit's, can hardly be someone else's package.
	host, _, _ := strings.Cut(asked, "/")
	ours := !strings.Contains(host, ".") || strings.HasPrefix(asked, path.Dir(module))
	nearest := phrase.Nearest(asked, slices.Sorted(maps.Keys(imports.Packages)))
	if asked == module {
		nearest = module + "/dbnkit"
	} else if ours {
		nearest = cmp.Or(linkedPath(path.Base(asked), ""), nearest)
	}
	if ours && nearest != "" {
		return fmt.Errorf("this kernel has no package %q: write import %q", asked, nearest)
	}
	remedy := "to add it, run `dbnkit kernel install --with " + asked + "` and restart the kernel"
	if nearest != "" {
		remedy = fmt.Sprintf("write import %q if you meant that, or %s", nearest, remedy)
	}
	return fmt.Errorf("package %q is not linked into this kernel: %s", asked, remedy)
}

// linkedPath returns the path of a linked package of the given name, or "". It prefers one that has the member, and then the shortest.
func linkedPath(name, member string) string {
	var all, having []string
	for candidate, pkg := range imports.Packages {
		if path.Base(candidate) != name || strings.Contains(candidate, "/gomacro") {
			continue
		}
		all = append(all, candidate)
		if pkg.Binds[member].IsValid() || pkg.Types[member] != nil {
			having = append(having, candidate)
		}
	}
	if having != nil {
		all = having
	}
	if all == nil {
		return ""
	}
	return slices.MinFunc(all, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}
