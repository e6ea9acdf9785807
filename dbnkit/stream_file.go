package dbnkit

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// A stream's file is this line, a SHA-256 sum of the rest, and a gob of savedStream.
const streamFormat = "dbnkit-stream/1\n"

type savedStream struct {
	Model   [sha256.Size]byte
	Options string
	State   streamState
}

// identity sums up what a state means nothing without.
func (s *Stream) identity() (saved savedStream, err error) {
	c := s.call
	text, err := (&Model{c.net}).MarshalJSON()
	if err != nil { // Go functions have no text
		text = fmt.Append(nil, &Model{c.net}, (&Model{c.net}).Params().Records())
	}
	options, err := json.Marshal([]any{s.window.Name, c.Settings, s.keep - 1, c.time.Gaps})
	return savedStream{Model: sha256.Sum256(text), Options: string(options)}, err
}

// Save writes a file from which [LoadStream] goes on with the same results, to
// the last bit. If it fails, a file that was at path stays whole.
func (s *Stream) Save(path string) error {
	return s.do("Save", func() error {
		saved, err := s.identity()
		if err != nil {
			return err
		}
		saved.State = s.streamState
		var body bytes.Buffer
		if err := gob.NewEncoder(&body).Encode(saved); err != nil {
			return err
		}
		sum := sha256.Sum256(body.Bytes())
		return writeFile(path, bytes.Join([][]byte{[]byte(streamFormat), sum[:], body.Bytes()}, nil))
	})
}

// LoadStream resumes a stream that [Stream.Save] wrote. It needs the same model,
// and the same options for the engine, [Lag] and [Gaps].
func LoadStream(path string, m *Model, options ...Option) (*Stream, error) {
	s, err := NewStream(m, options...)
	if err != nil {
		return nil, err
	}
	err = s.do("LoadStream", func() error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := s.restore(text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Stream) restore(text []byte) error {
	text, ok := bytes.CutPrefix(text, []byte(streamFormat))
	if !ok {
		return errors.New("it is not a saved stream of this version")
	}
	if len(text) < sha256.Size || sha256.Sum256(text[sha256.Size:]) != [sha256.Size]byte(text) {
		return errors.New("it is cut short or damaged")
	}
	var saved savedStream
	if err := gob.NewDecoder(bytes.NewReader(text[sha256.Size:])).Decode(&saved); err != nil {
		return err
	}
	switch own, err := s.identity(); {
	case err != nil:
		return err
	case own.Model != saved.Model:
		return errors.New("it was saved with another model")
	case own.Options != saved.Options:
		return fmt.Errorf("it was saved with other options: the engine, its settings, Lag and Gaps were %s, and are now %s", saved.Options, own.Options)
	}
	s.streamState = saved.State
	for _, sequence := range s.Sequences {
		if err := sequence.Track.Restore(s.call.net); err != nil {
			return err
		}
		s.byID[sequence.ID] = sequence
	}
	return nil
}
