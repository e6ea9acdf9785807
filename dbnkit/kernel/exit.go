package kernel

import (
	"errors"
	"fmt"
	"go/ast"
	"log"
	"reflect"
	"strings"

	"github.com/cosmos72/gomacro/imports"
)

// forbidExits makes the functions that would end the kernel fail the cell.
func forbidExits() {
	exit := reflect.ValueOf(func(code int) { panic(fmt.Errorf("the cell exited with status %d", code)) })
	imports.Packages["os"].Binds["Exit"] = exit
	if calls, linked := imports.Packages["syscall"]; linked {
		calls.Binds["Exit"] = exit
	}
	fatal := func(message string) { panic(errors.New(strings.TrimSuffix(message, "\n"))) }
	logging := imports.Packages["log"].Binds
	logging["Fatal"] = reflect.ValueOf(func(v ...any) { fatal(fmt.Sprint(v...)) })
	logging["Fatalf"] = reflect.ValueOf(func(format string, v ...any) { fatal(fmt.Sprintf(format, v...)) })
	logging["Fatalln"] = reflect.ValueOf(func(v ...any) { fatal(fmt.Sprintln(v...)) })
}

// spareKernel turns a logger's Fatal methods into its Panic methods.
func (t typer) spareKernel(selector *ast.SelectorExpr) {
	suffix, fatal := strings.CutPrefix(selector.Sel.Name, "Fatal")
	if fatal && is[*log.Logger](t.typeOf(selector.X)) {
		selector.Sel.Name = "Panic" + suffix
	}
}
