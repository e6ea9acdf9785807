//go:build gophernotes

// This file joins gophernotes' own package main, whose names it uses, in the
// overlay that internal/tool/kernelbuild makes. It compiles nowhere else.
package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"go/build"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/go-zeromq/zmq4"

	dbnkernel "github.com/dbnkit/dbn/dbnkit/kernel"
)

var (
	// sessionID tells front ends when the kernel has restarted.
	sessionID = rand.Text()
	// kernelLog stays on the process's own standard error while a cell's goes to the notebook.
	kernelLog = log.New(os.Stderr, "", log.LstdFlags)
)

func init() {
	// With a GOROOT, gomacro reads the toolchain's export data and panics on
	// type aliases. Without one it uses reflection.
	build.Default.GOROOT = ""
	// This proxy has the wrong result type, which gomacro refuses.
	delete(display.Proxies, "JSONer")
}

// addressFormat returns a socket's address, with %v for its port.
func addressFormat(connection ConnectionInfo) string {
	separator := ":"
	if connection.Transport == "ipc" {
		separator = "-"
	}
	return connection.Transport + "://" + strings.ReplaceAll(connection.IP, "%", "%%") + separator + "%v"
}

// serve never returns.
func serve(kernel *Kernel, sockets SocketGroup) {
	kernel.initRenderers()
	host := dbnkernel.Host{
		Interpreter: kernel.ir,
		Version:     Version,
		Help:        help,
		Log:         kernelLog,
		Fallback:    kernel.autoRenderResults,
		RunCommands: func(stdout, stderr io.Writer, code string) string {
			return evalSpecialCommands(kernel.ir, OutErr{stdout, stderr}, code)
		},
	}
	dbnkernel.Serve(host, requests(sockets, sockets.ShellSocket), requests(sockets, sockets.ControlSocket))
}

// requests delivers the sound messages of one channel, and drops the others.
func requests(sockets SocketGroup, channel Socket) <-chan dbnkernel.Request {
	delivered := make(chan dbnkernel.Request)
	go func() {
		for {
			request, err := receive(sockets, channel)
			if err != nil {
				kernelLog.Println("dropped a message:", err)
				continue
			}
			delivered <- request
		}
	}()
	return delivered
}

func receive(sockets SocketGroup, channel Socket) (dbnkernel.Request, error) {
	wire, err := channel.Socket.Recv()
	if err != nil {
		return dbnkernel.Request{}, err
	}
	// The signature, header, parent header, metadata and content follow the delimiter.
	delimiter := slices.IndexFunc(wire.Frames, func(frame []byte) bool { return string(frame) == "<IDS|MSG>" })
	if delimiter < 0 || len(wire.Frames) < delimiter+6 {
		return dbnkernel.Request{}, errors.New("it is incomplete")
	}
	message, identities, err := WireMsgToComposedMsg(wire.Frames, sockets.Key)
	if err != nil {
		return dbnkernel.Request{}, err
	}
	receipt := &msgReceipt{message, identities, sockets}
	return dbnkernel.Request{
		Type:      message.Header.MsgType,
		Content:   json.RawMessage(wire.Frames[delimiter+5]),
		Reply:     receipt.sender(channel),
		Broadcast: receipt.sender(sockets.IOPubSocket),
	}, nil
}

func (receipt *msgReceipt) sender(channel Socket) dbnkernel.Sender {
	return func(kind string, content any) error {
		message, err := NewMsg(kind, receipt.Msg)
		if err != nil {
			return err
		}
		message.Header.Session = sessionID
		message.Header.ProtocolVersion = dbnkernel.ProtocolVersion
		message.Content = content
		return channel.RunWithSocket(func(socket zmq4.Socket) error { return receipt.SendResponse(socket, message) })
	}
}
