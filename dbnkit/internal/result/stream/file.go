package stream

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dbnkit/dbn/dbnkit/internal/base/packed"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/stepping"
	"github.com/dbnkit/dbn/dbnkit/internal/net/modelfile"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
	"github.com/dbnkit/dbn/internal/atomicfile"
)

// A stream's file is this line, some blocks, an empty block, and a SHA-256 sum of the
// blocks. Each follows its length. The first is a gob of savedStream, and each other a sequence's id and record.
const streamFormat = "dbnkit-stream/1\n"

type savedStream struct {
	Model   [sha256.Size]byte
	Options string
	State   streamState
	// Checked means that the states carry what their engine needs to check itself.
	Checked bool
}

// identity sums up what a state means nothing without.
func (s *Stream) identity() (savedStream, error) {
	text, err := modelfile.Marshal(s.net.Spec())
	if err != nil { // Go functions have no text
		text = fmt.Append(nil, s.net.Describe(), " ", result.Parameters(s.net).Gota().Records())
	}
	options, err := json.Marshal([]any{s.window.Name, s.job.Settings, s.keep - 1, s.settings.Time.Identity()})
	return savedStream{Model: sha256.Sum256(text), Options: string(options), Checked: s.window.Checked}, err
}

// Save writes the stream's state to a file, atomically.
func (s *Stream) Save(path string) error {
	saved, err := s.identity()
	if err != nil {
		return err
	}
	saved.State = s.streamState
	var head bytes.Buffer
	if err := gob.NewEncoder(&head).Encode(saved); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return s.write(w, head.Bytes()) })
}

// Load gives a new stream the state in a file.
func (s *Stream) Load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.restore(bufio.NewReader(file)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *Stream) write(w io.Writer, head []byte) error {
	file, sum := bufio.NewWriter(w), sha256.New()
	var block, framed []byte
	// The file keeps its first error until Flush.
	put := func(block []byte) {
		framed = packed.AppendText(framed[:0], block)
		_, _ = file.Write(framed)
		sum.Write(block)
	}
	_, _ = file.WriteString(streamFormat)
	put(head)
	for id, record := range s.sequences.records.All() {
		block = append(packed.AppendText(block[:0], id), record...)
		if s.sequences.bulk[id] != nil {
			_, rest := splitRecord(record)
			track, err := s.unpack(id, rest)
			if err != nil {
				return err
			}
			block = track.Pack(block[:len(block)-len(rest)], true)
		}
		put(block)
	}
	put(nil)
	_, _ = file.Write(sum.Sum(nil))
	return file.Flush()
}

// readBlocks takes in a file's sequences, and returns its first block.
func (s *Stream) readBlocks(file *bufio.Reader) (head []byte, err error) {
	if format, err := file.Peek(len(streamFormat)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(format) != streamFormat {
		return nil, errors.New("it is not a saved stream of this version")
	}
	_, _ = file.Discard(len(streamFormat)) // it is in the buffer
	damaged, sum := errors.New("it is cut short or damaged"), sha256.New()
	var block bytes.Buffer // grows with what is there, whatever the length claims
	for {
		length, err := binary.ReadUvarint(file)
		block.Reset()
		if err == nil {
			_, err = io.CopyN(&block, file, int64(length))
		}
		if err != nil {
			return nil, damaged
		} else if length == 0 {
			break
		}
		sum.Write(block.Bytes())
		if head == nil {
			head = bytes.Clone(block.Bytes())
			continue
		}
		r := packed.Reader{Bytes: block.Bytes()}
		id := string(r.Text())
		number, _ := s.sequences.records.Find(id)
		s.sequences.records.Put(number, id, r.Rest())
	}
	if rest, _ := file.Peek(sha256.Size + 1); !bytes.Equal(rest, sum.Sum(nil)) {
		return nil, damaged
	}
	return head, nil
}

// reopenAsSaved goes on under the engine that saved a stream, whatever Auto would choose today.
func (s *Stream) reopenAsSaved(saved savedStream) error {
	var options []any
	if err := json.Unmarshal([]byte(saved.Options), &options); err != nil || len(options) == 0 {
		return errors.New("its options are damaged")
	}
	name, _ := options[0].(string)
	if name == s.window.Name && saved.Checked == s.window.Checked || name != s.window.Name && s.settings.Engine != plan.Auto {
		return nil
	}
	job := s.job
	job.Checked = saved.Checked
	// If that engine does not take the job, the identities differ, and say why.
	if window, err := stepping.Open(job, name); err == nil {
		s.window = window
	}
	return nil
}

func (s *Stream) restore(file *bufio.Reader) error {
	head, err := s.readBlocks(file)
	if err != nil {
		return err
	}
	var saved savedStream
	if err := gob.NewDecoder(bytes.NewReader(head)).Decode(&saved); err != nil {
		return err
	}
	if err := s.reopenAsSaved(saved); err != nil {
		return err
	}
	switch own, err := s.identity(); {
	case err != nil:
		return err
	case own.Model != saved.Model:
		return errors.New("it was saved with another model")
	case own.Options != saved.Options:
		return fmt.Errorf("it was saved with other options: the engine, its settings, Lag, and Gaps or Step were %s, and are now %s", saved.Options, own.Options)
	}
	s.streamState = saved.State
	for id, record := range s.sequences.records.All() {
		_, track := splitRecord(record)
		if len(track) == 0 {
			return fmt.Errorf("the record of sequence %q is cut short", id)
		} else if _, err := s.unpack(id, track); err != nil {
			return err
		}
	}
	return nil
}
