package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
)

// ProtocolVersion is the version of Jupyter's messaging protocol that the kernel speaks.
const ProtocolVersion = "5.3"

// Sender sends one message in answer to a request.
type Sender func(kind string, content any) error

// Request is a message from a front end, whose signature has been checked.
type Request struct {
	Type      string
	Content   json.RawMessage
	Reply     Sender // on the channel that the request came by
	Broadcast Sender // to every front end
}

// content is the body of a message.
type content = map[string]any

// handler returns the content of a reply, whose status is "ok" unless it says otherwise.
type handler func(Request) (content, error)

type server struct {
	*session
	shell   <-chan Request
	queued  []Request // taken from shell after a cell failed, and not yet answered
	history history
}

// Serve answers the requests of the shell and control channels, and ends the process when one asks for a shutdown.
// It must run on the goroutine that made the interpreter, since no other can be interrupted.
func Serve(host Host, shell, control <-chan Request) {
	s := &server{session: newSession(host), shell: shell}
	go func() {
		for request := range control {
			s.answer(request, s.controlHandler(request.Type))
		}
	}()
	for request := range s.shell {
		s.answer(request, s.shellHandler(request.Type))
		for _, queued := range s.queued {
			handle := s.shellHandler(queued.Type)
			if queued.Type == "execute_request" {
				handle = always(content{"status": "aborted"})
			}
			s.answer(queued, handle)
		}
		s.queued = nil
	}
}

// controlHandler knows the requests that need no interpreter, and so can be answered while a cell runs.
func (s *server) controlHandler(kind string) handler {
	switch kind {
	case "kernel_info_request":
		return always(kernelInfo(s.host.Version))
	case "interrupt_request":
		return func(Request) (content, error) {
			s.stop.press()
			return content{}, nil
		}
	case "shutdown_request":
		return reading(func(asked struct{ Restart bool }) content { return content{"restart": asked.Restart} })
	}
	return nil
}

func (s *server) shellHandler(kind string) handler {
	switch kind {
	case "execute_request":
		return s.execute
	case "complete_request":
		return reading(s.complete)
	case "inspect_request":
		return reading(s.describe)
	case "is_complete_request":
		return reading(s.isComplete)
	case "history_request":
		return reading(s.history.search)
	case "comm_info_request":
		return always(content{"comms": content{}})
	}
	return s.controlHandler(kind)
}

func always(reply content) handler {
	return func(Request) (content, error) { return reply, nil }
}

// reading makes a handler of a function of the request's content.
func reading[Asked any](answer func(Asked) content) handler {
	return func(request Request) (content, error) {
		var asked Asked
		if err := json.Unmarshal(request.Content, &asked); err != nil {
			return nil, fmt.Errorf("cannot read the %s: %w", request.Type, err)
		}
		return answer(asked), nil
	}
}

// answer replies between a busy and an idle status. A request without a handler gets only those.
func (s *server) answer(request Request, handle handler) {
	err := request.Broadcast("status", content{"execution_state": "busy"})
	if handle != nil {
		kind := strings.TrimSuffix(request.Type, "_request") + "_reply"
		err = errors.Join(err, request.Reply(kind, handle.reply(request)))
	}
	err = errors.Join(err, request.Broadcast("status", content{"execution_state": "idle"}))
	if err != nil {
		s.host.Log.Printf("answering a %s: %v", request.Type, err)
	}
	if request.Type == "shutdown_request" {
		os.Exit(0)
	}
}

func (handle handler) reply(request Request) (reply content) {
	err := catch(func() (err error) {
		reply, err = handle(request)
		return err
	})
	if err != nil {
		return errorReply(err)
	}
	if reply["status"] == nil {
		reply["status"] = "ok"
	}
	return reply
}

func errorContent(err error) content {
	return content{"ename": "ERROR", "evalue": err.Error(), "traceback": traceback(err)}
}

func errorReply(err error) content {
	reply := errorContent(err)
	reply["status"] = "error"
	return reply
}

func kernelInfo(version string) content {
	return content{
		"protocol_version":       ProtocolVersion,
		"implementation":         "gophernotes",
		"implementation_version": version,
		"banner":                 "Go kernel: gophernotes, with dbnkit",
		"help_links":             []content{{"text": "Go", "url": "https://go.dev/doc/"}},
		"language_info": content{
			"name":            "go",
			"version":         strings.TrimPrefix(runtime.Version(), "go"),
			"mimetype":        "text/x-go",
			"file_extension":  ".go",
			"pygments_lexer":  "go",
			"codemirror_mode": "go",
		},
	}
}
