package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// execution is the content of an execute_request.
type execution struct {
	Code         *string
	Silent       bool
	StoreHistory bool              `json:"store_history"`
	StopOnError  bool              `json:"stop_on_error"`
	Expressions  map[string]string `json:"user_expressions"`
}

func discard(string, any) error { return nil }

func (s *server) execute(request Request) (content, error) {
	reply, err := s.executeCode(request)
	if err != nil {
		reply = errorReply(err)
	}
	reply["execution_count"] = len(s.history)
	return reply, nil
}

func (s *server) executeCode(request Request) (content, error) {
	asked := execution{StoreHistory: true, StopOnError: true}
	if err := json.Unmarshal(request.Content, &asked); err != nil {
		return nil, fmt.Errorf("cannot read the execute_request: %w", err)
	}
	if asked.Code == nil {
		return nil, errors.New("the execute_request has no code")
	}
	broadcast := request.Broadcast
	if asked.Silent {
		broadcast = discard
	} else if asked.StoreHistory {
		s.history = append(s.history, *asked.Code)
	}
	count := len(s.history)
	if err := broadcast("execute_input", content{"code": *asked.Code, "execution_count": count}); err != nil {
		return nil, err
	}
	result, err := s.runCell(*asked.Code, broadcast)
	if err == nil && len(result.Data) > 0 {
		err = broadcast("execute_result", content{"execution_count": count, "data": result.Data, "metadata": orEmpty(result.Metadata)})
	}
	if err != nil {
		if asked.StopOnError && !asked.Silent {
			s.takeQueue()
		}
		_ = broadcast("error", errorContent(err)) // the reply carries it too
		return nil, err
	}
	return content{"user_expressions": s.evaluateExpressions(asked.Expressions), "payload": []any{}}, nil
}

func (s *server) evaluateExpressions(expressions map[string]string) content {
	values := content{}
	for name, code := range expressions {
		result, err := s.runCell(code, discard)
		values[name] = content{"status": "ok", "data": orEmpty(result.Data), "metadata": orEmpty(result.Metadata)}
		if err != nil {
			values[name] = errorReply(err)
		}
	}
	return values
}

// queuePause is the silence that ends a queue. A cell can fail before "Run all" has sent the last of the others.
const queuePause = 100 * time.Millisecond

// takeQueue sets aside the requests behind a failed cell. It runs before the failure
// is made known, so a cell that is sent in the knowledge of it is never among them.
func (s *server) takeQueue() {
	pause := time.NewTimer(queuePause)
	for {
		select {
		case request := <-s.shell:
			s.queued = append(s.queued, request)
			if request.Type == "execute_request" {
				pause.Reset(queuePause)
			}
		case <-pause.C:
			return
		}
	}
}

var (
	leadingCommands = regexp.MustCompile(`^(\s*[%$].*)+`)
	endedEarly      = regexp.MustCompile(`found 'EOF'|(raw string literal|comment) not terminated`)
)

// isComplete tells a console whether to run code or to ask for another line.
func (s *server) isComplete(asked struct{ Code string }) content {
	_, err := parse(s.ir.Comp, leadingCommands.ReplaceAllString(asked.Code, ""))
	switch {
	case err == nil:
		return content{"status": "complete"}
	case !endedEarly.MatchString(err.Error()):
		return content{"status": "invalid"}
	}
	line := asked.Code[strings.LastIndexByte(asked.Code, '\n')+1:]
	indent := strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
	if strings.HasSuffix(line, "{") || strings.HasSuffix(line, "(") {
		indent += "\t"
	}
	return content{"status": "incomplete", "indent": indent}
}
