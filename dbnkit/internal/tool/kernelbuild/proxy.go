package kernelbuild

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// addProxy declares the struct through which a type written in a notebook
// implements the named interface, and returns the struct's name. It reports
// false for other types, and for interfaces that no outside package can implement.
func (f *tableFile) addProxy(object *types.TypeName) (string, bool) {
	iface, ok := object.Type().Underlying().(*types.Interface)
	if !ok || iface.Empty() || !nameable(iface) {
		return "", false
	}
	proxy := "proxy_" + f.alias(object.Pkg()) + "_" + object.Name()
	fields := "Object any\n"
	for method := range iface.Methods() {
		params, args, results := f.signature(method.Signature())
		fields += fmt.Sprintf("%s_ func(_ any, %s) (%s)\n", method.Name(), params, results)
		body := fmt.Sprintf("p.%s_(p.Object, %s)", method.Name(), args)
		if results != "" {
			body = "return " + body
		}
		f.decls = append(f.decls, fmt.Sprintf("func (p *%s) %s(%s) (%s) { %s }", proxy, method.Name(), params, results, body))
	}
	f.decls = append(f.decls, fmt.Sprintf("type %s struct {\n%s}", proxy, fields))
	return proxy, true
}

// signature spells a method's parameters, the arguments that pass them on, and its results.
func (f *tableFile) signature(sig *types.Signature) (params, args, results string) {
	for i := range sig.Params().Len() {
		arg, typ := fmt.Sprint("a", i), types.TypeString(sig.Params().At(i).Type(), f.alias)
		if sig.Variadic() && i == sig.Params().Len()-1 {
			params += arg + " ..." + strings.TrimPrefix(typ, "[]")
			args += arg + "..."
			break
		}
		params += arg + " " + typ + ","
		args += arg + ","
	}
	for result := range sig.Results().Variables() {
		results += types.TypeString(result.Type(), f.alias) + ","
	}
	return params, args, results
}

// nameable reports whether a package in another module can spell t.
func nameable(t types.Type) bool {
	var members []types.Object
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		pkg := t.Obj().Pkg()
		if pkg != nil && (!t.Obj().Exported() || slices.Contains(strings.Split(pkg.Path(), "/"), "internal")) {
			return false
		}
		return !slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), func(arg types.Type) bool { return !nameable(arg) })
	case *types.Map:
		return nameable(t.Key()) && nameable(t.Elem())
	case interface{ Elem() types.Type }:
		return nameable(t.Elem())
	case *types.Signature:
		return nameable(t.Params()) && nameable(t.Results())
	case *types.Tuple:
		return !slices.ContainsFunc(slices.Collect(t.Variables()), func(v *types.Var) bool { return !nameable(v.Type()) })
	case *types.Interface:
		for method := range t.Methods() {
			members = append(members, method)
		}
	case *types.Struct:
		for field := range t.Fields() {
			members = append(members, field)
		}
	}
	return !slices.ContainsFunc(members, func(m types.Object) bool { return !m.Exported() || !nameable(m.Type()) })
}
