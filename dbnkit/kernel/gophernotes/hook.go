//go:build gophernotes

// This file joins gophernotes' own package main, whose names it uses, in the
// overlay that internal/kernelbuild makes. It compiles nowhere else.
package main

import (
	"go/build"
	"log"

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

func (kernel *Kernel) runCell(receipt *msgReceipt, streams OutErr, code string) ([]any, []xreflect.Type, error) {
	result, err := session.Run(streams.out, streams.err, receipt.Publish, func() string {
		return evalSpecialCommands(kernel.ir, streams, code)
	})
	return []any{result}, []xreflect.Type{nil}, err
}

func replyWithCompletions(ir *fast.Interp, receipt msgReceipt) error {
	code, cursor := codeAndCursor(receipt)
	return receipt.Reply("complete_reply", dbnkernel.Complete(ir, code, cursor))
}

// replyToOthers answers the requests that gophernotes ignores.
func replyToOthers(ir *fast.Interp, receipt msgReceipt) {
	var err error
	switch receipt.Msg.Header.MsgType {
	case "inspect_request":
		code, cursor := codeAndCursor(receipt)
		err = receipt.Reply("inspect_reply", dbnkernel.Inspect(ir, help, code, cursor))
	case "history_request":
		err = receipt.Reply("history_reply", map[string]any{"status": "ok", "history": []any{}})
	case "comm_info_request":
		err = receipt.Reply("comm_info_reply", map[string]any{"status": "ok", "comms": struct{}{}})
	}
	if err != nil {
		log.Println(err)
	}
}

func codeAndCursor(receipt msgReceipt) (string, int) {
	request, _ := receipt.Msg.Content.(map[string]any)
	code, _ := request["code"].(string)
	cursor, _ := request["cursor_pos"].(float64)
	return code, int(cursor)
}
