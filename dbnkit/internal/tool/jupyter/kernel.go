// Package jupyter starts a kernel and talks to it over the Jupyter protocol
// (ZeroMQ on loopback, signed), and registers a kernel with Jupyter. It needs no Python.
package jupyter

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/go-zeromq/zmq4"
)

const startTimeout = time.Minute

const (
	// NarrowFigures names the setting that asks dbnkit's kernel to draw each plot a second time, for a phone.
	NarrowFigures = "DBNKIT_NARROW_FIGURES"
	// NarrowFigure is the MIME type of that PNG.
	NarrowFigure = "image/vnd.dbnkit.narrow+png"
)

// Kernel is a running kernel. It serves one request at a time.
type Kernel struct {
	process *process
	codec   codec
	shell   zmq4.Socket
	inbox   chan Message
	broken  chan error
	hangUp  context.CancelFunc
}

// Start runs the kernel program in the directory dir, with further settings in its environment, and waits until it answers.
// The caller must Close the kernel.
func Start(ctx context.Context, program, dir string, env ...string) (*Kernel, error) {
	k := &Kernel{codec: codec{session: rand.Text(), key: rand.Text()}, inbox: make(chan Message), broken: make(chan error, 2)}
	var err error
	if k.process, err = launch(program, dir, k.codec.key, env); err != nil {
		return nil, err
	}
	var line context.Context
	line, k.hangUp = context.WithCancel(context.Background())

	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("the kernel did not answer within a minute"))
	defer cancel()
	if err := k.connect(ctx, line); err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

// connect opens the sockets, which last as long as line, and greets the kernel.
func (k *Kernel) connect(ctx, line context.Context) error {
	options := []zmq4.Option{zmq4.WithDialerMaxRetries(0), zmq4.WithLogger(log.New(io.Discard, "", 0))}
	k.shell = zmq4.NewDealer(line, options...)
	iopub := zmq4.NewSub(line, options...)
	if err := iopub.SetOption(zmq4.OptionSubscribe, ""); err != nil {
		return err
	}
	for channel, socket := range map[string]zmq4.Socket{"shell": k.shell, "iopub": iopub} {
		context.AfterFunc(line, func() { _ = socket.Close() })
		for socket.Dial(k.process.address(channel)) != nil {
			if _, err := k.receive(ctx, time.After(20*time.Millisecond)); err != nil {
				return err
			}
		}
		go k.listen(line, socket)
	}
	// A subscription takes effect some time after it is made. Until a
	// broadcast has arrived, output could be lost.
	for {
		if _, err := k.send("kernel_info_request", map[string]any{}); err != nil {
			return err
		}
		for again, waiting := time.After(100*time.Millisecond), true; waiting; {
			message, err := k.receive(ctx, again)
			if err != nil || message.Type == "status" {
				return err
			}
			waiting = message.Type != ""
		}
	}
}

func (k *Kernel) listen(line context.Context, socket zmq4.Socket) {
	for {
		var message Message
		wire, err := socket.Recv()
		if err == nil {
			message, err = k.codec.decode(wire.Frames)
		}
		if err != nil {
			k.broken <- err
			return
		}
		select {
		case k.inbox <- message:
		case <-line.Done():
			return
		}
	}
}

func (k *Kernel) send(kind string, content map[string]any) (id string, err error) {
	id, frames, err := k.codec.encode(kind, content)
	if err != nil {
		return "", err
	}
	if err := k.shell.SendMulti(zmq4.NewMsgFrom(frames...)); err != nil {
		return "", k.process.explain(err)
	}
	return id, nil
}

// receive returns the next message, or an empty one if wake fires first.
func (k *Kernel) receive(ctx context.Context, wake <-chan time.Time) (Message, error) {
	select {
	case message := <-k.inbox:
		return message, nil
	case <-wake:
		return Message{}, nil
	case err := <-k.broken:
		return Message{}, k.process.explain(err)
	case <-k.process.exited:
		return Message{}, k.process.death()
	case <-ctx.Done():
		return Message{}, context.Cause(ctx)
	}
}

// Request sends a request of the given kind, such as "complete_request", passes
// each broadcast that it causes to broadcast, and returns the content of the reply.
// An error means that the kernel is lost or ctx has ended.
func (k *Kernel) Request(ctx context.Context, kind string, content map[string]any, broadcast func(Message)) (json.RawMessage, error) {
	id, err := k.send(kind, content)
	if err != nil {
		return nil, err
	}
	// The reply often overtakes the output, which ends with the idle status.
	var reply json.RawMessage
	for idle := false; !idle || reply == nil; {
		message, err := k.receive(ctx, nil)
		switch {
		case err != nil:
			return nil, err
		case message.parent != id:
		case strings.HasSuffix(message.Type, "_reply"):
			reply = message.Content
		case message.isIdle():
			idle = true
		default:
			broadcast(message)
		}
	}
	return reply, nil
}

// Execute runs code and passes its output to broadcast. Code that fails
// broadcasts a message of type "error"; Execute itself fails as Request does.
func (k *Kernel) Execute(ctx context.Context, code string, broadcast func(Message)) error {
	_, err := k.Request(ctx, "execute_request", map[string]any{"code": code, "silent": false, "allow_stdin": false, "stop_on_error": false}, broadcast)
	return err
}

// Interrupt does what Jupyter's stop button does. It may be called during a request.
func (k *Kernel) Interrupt() error { return k.process.cmd.Process.Signal(os.Interrupt) }

// Close ends the kernel and the processes it started.
func (k *Kernel) Close() {
	k.process.stop()
	k.hangUp()
}
