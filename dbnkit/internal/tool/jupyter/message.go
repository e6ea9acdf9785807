package jupyter

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// Message is one message from a kernel.
type Message struct {
	Type    string          // such as "stream" or "execute_result"
	Content json.RawMessage // its fields depend on Type
	parent  string          // id of the request that it answers
}

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

const delimiter = "<IDS|MSG>"

// codec signs and checks the messages of one session.
type codec struct{ session, key string }

// encode returns the id and the wire frames of a request.
func (c codec) encode(kind string, content map[string]any) (id string, frames [][]byte, err error) {
	id = rand.Text()
	head := header{ID: id, Type: kind, Session: c.session, Username: "dbnkit", Date: time.Now().UTC().Format(time.RFC3339), Version: "5.3"}
	var parts [][]byte
	for _, part := range []any{head, struct{}{}, struct{}{}, content} {
		encoded, err := json.Marshal(part)
		if err != nil {
			return "", nil, err
		}
		parts = append(parts, encoded)
	}
	return id, append([][]byte{[]byte(delimiter), c.sign(parts)}, parts...), nil
}

func (c codec) decode(frames [][]byte) (Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+6 {
		return Message{}, errors.New("the kernel sent an incomplete message")
	}
	parts := frames[at+2 : at+6]
	if !hmac.Equal(frames[at+1], c.sign(parts)) {
		return Message{}, errors.New("a message from the kernel has a wrong signature")
	}
	var head, parent header
	err := errors.Join(json.Unmarshal(parts[0], &head), json.Unmarshal(parts[1], &parent))
	return Message{Type: head.Type, Content: parts[3], parent: parent.ID}, err
}

func (c codec) sign(parts [][]byte) []byte {
	mac := hmac.New(sha256.New, []byte(c.key))
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (m Message) isIdle() bool {
	var status struct {
		State string `json:"execution_state"`
	}
	return m.Type == "status" && json.Unmarshal(m.Content, &status) == nil && status.State == "idle"
}
