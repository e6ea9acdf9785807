package kernelbuild

import (
	"context"
	"fmt"
	"go/constant"
	"go/format"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// tables returns a file of package main that registers the exported names of
// the given packages with the interpreter.
func (m Module) tables(ctx context.Context, paths []string) ([]byte, error) {
	config := &packages.Config{Context: ctx, Dir: m.Dir, Env: m.environment(), BuildFlags: m.Flags, Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, paths...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	file := tableFile{aliases: map[string]string{}}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("cannot link %s: %w", pkg.PkgPath, pkg.Errors[0])
		}
		if pkg.Name == "main" {
			return nil, fmt.Errorf("cannot link %s: it is a program, not a package to import", pkg.PkgPath)
		}
		file.addPackage(pkg.Types)
	}
	return file.source()
}

// tableFile is the generated file in the making.
type tableFile struct {
	aliases map[string]string // import path to its name in the file
	decls   []string
}

func (f *tableFile) source() ([]byte, error) {
	lines := []string{"package main", "import (", `"reflect"`, `"github.com/cosmos72/gomacro/imports"`}
	for _, path := range slices.Sorted(maps.Keys(f.aliases)) {
		lines = append(lines, fmt.Sprintf("%s %q", f.aliases[path], path))
	}
	return format.Source([]byte(strings.Join(slices.Concat(lines, []string{")"}, f.decls), "\n")))
}

// alias imports pkg under a name that no other package has.
func (f *tableFile) alias(pkg *types.Package) string {
	if _, ok := f.aliases[pkg.Path()]; !ok {
		f.aliases[pkg.Path()] = fmt.Sprintf("%s_%d", pkg.Name(), len(f.aliases))
	}
	return f.aliases[pkg.Path()]
}

func (f *tableFile) addPackage(pkg *types.Package) {
	var binds, untyped, named, proxies string
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() || isGeneric(object.Type()) {
			continue
		}
		entry := func(format, arg string) string { return fmt.Sprintf("%q: "+format+",\n", name, arg) }
		if text, ok := untypedText(object); ok {
			// The interpreter reads the text; the constant may fit no Go type.
			untyped, binds = untyped+entry("%q", text), binds+entry("reflect.ValueOf(%s)", "0")
			continue
		}
		qualified := f.alias(pkg) + "." + name
		switch object := object.(type) {
		case *types.Func, *types.Const:
			binds += entry("reflect.ValueOf(%s)", qualified)
		case *types.Var:
			binds += entry("reflect.ValueOf(&%s).Elem()", qualified)
		case *types.TypeName:
			named += entry("reflect.TypeFor[%s]()", qualified)
			if proxy, ok := f.addProxy(object); ok {
				proxies += entry("reflect.TypeFor[%s]()", proxy)
			}
		}
	}
	f.decls = append(f.decls, fmt.Sprintf(`func init() {
		imports.Packages[%q] = imports.Package{
			Name: %q,
			Binds: map[string]reflect.Value{%s},
			Untypeds: map[string]string{%s},
			Types: map[string]reflect.Type{%s},
			Proxies: map[string]reflect.Type{%s},
		}
	}`, pkg.Path(), pkg.Name(), binds, untyped, named, proxies))
}

// isGeneric reports whether t has type parameters or is a constraint. Neither has a reflect.Type.
func isGeneric(t types.Type) bool {
	if iface, ok := t.Underlying().(*types.Interface); ok && !iface.IsMethodSet() {
		return true
	}
	if instance, ok := t.(interface{ TypeArgs() *types.TypeList }); ok && instance.TypeArgs().Len() > 0 {
		return false
	}
	generic, ok := t.(interface{ TypeParams() *types.TypeParamList })
	return ok && generic.TypeParams().Len() > 0
}

// untypedText writes an untyped constant exactly, in the interpreter's notation.
func untypedText(object types.Object) (string, bool) {
	c, ok := object.(*types.Const)
	if !ok {
		return "", false
	}
	value := c.Val()
	switch c.Type() {
	case types.Typ[types.UntypedBool]:
		return "bool:" + value.ExactString(), true
	case types.Typ[types.UntypedInt]:
		return "int:" + value.ExactString(), true
	case types.Typ[types.UntypedRune]:
		return "rune:" + value.ExactString(), true
	case types.Typ[types.UntypedFloat]:
		return "float:" + value.ExactString(), true
	case types.Typ[types.UntypedString]:
		return "string:" + constant.StringVal(value), true
	}
	return "", false
}
