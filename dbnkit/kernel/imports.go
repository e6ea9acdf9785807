package kernel

import (
	"errors"
	"fmt"
	"go/ast"
	"strings"

	"github.com/cosmos72/gomacro/imports"
)

// checkImports refuses packages that are not linked. The interpreter would
// download them and try to build a plugin, which fails slowly without cgo.
func checkImports(cell []ast.Node) (err error) {
	inspect(cell, func(node ast.Node) {
		spec, ok := node.(*ast.ImportSpec)
		if !ok {
			return
		}
		path := strings.Trim(spec.Path.Value, "\"`")
		if _, linked := imports.Packages[path]; linked {
			return
		}
		remedy := "to add it, run `dbnkit kernel install --with " + path + "` and restart the kernel"
		if path == "slices" || path == "maps" || path == "cmp" {
			remedy = "its functions are generic, and the interpreter cannot call those"
		}
		err = errors.Join(err, fmt.Errorf("package %q is not linked into this kernel: %s", path, remedy))
	})
	return err
}
