//go:build gophernotes

// This file joins gophernotes' own package main, whose names it uses, in the
// overlay that internal/kernelbuild makes. It compiles nowhere else.
package main

import (
	"go/build"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"

	dbnkernel "github.com/dbnkit/dbn/dbnkit/kernel"
)

var session *dbnkernel.Session

func init() {
	// With a GOROOT, gomacro reads the toolchain's export data and panics on
	// type aliases. Without one it uses reflection.
	build.Default.GOROOT = ""
	// This proxy has the wrong result type, which gomacro refuses.
	delete(display.Proxies, "JSONer")
}

func (kernel *Kernel) openSession() {
	kernel.initRenderers()
	session = dbnkernel.NewSession(kernel.ir, kernel.autoRenderResults)
}

func (kernel *Kernel) runCell(streams OutErr, code string) ([]any, []xreflect.Type, error) {
	result, err := session.Run(streams.out, streams.err, func() string {
		return evalSpecialCommands(kernel.ir, streams, code)
	})
	return []any{result}, []xreflect.Type{nil}, err
}

func replyWithCompletions(ir *fast.Interp, receipt msgReceipt) error {
	request, _ := receipt.Msg.Content.(map[string]any)
	code, _ := request["code"].(string)
	cursor, _ := request["cursor_pos"].(float64)
	return receipt.Reply("complete_reply", dbnkernel.Complete(ir, code, int(cursor)))
}
