package kernel

import (
	"bytes"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// console carries what cells print to the notebook. Unlike gophernotes' own
// pipes it never cuts a character, can be flushed, and lasts beyond one cell,
// so that a writer made on os.Stdout keeps working.
type console struct {
	stdout, stderr stream
}

// redirect sends os.Stdout, os.Stderr and the standard logger to the notebook until restore.
func (c *console) redirect(stdout, stderr io.Writer) (restore func(), err error) {
	if err := c.stdout.connect(stdout); err != nil {
		return nil, err
	}
	if err := c.stderr.connect(stderr); err != nil {
		return nil, err
	}
	oldStdout, oldStderr, oldLog := os.Stdout, os.Stderr, log.Writer()
	os.Stdout, os.Stderr = c.stdout.pipe, c.stderr.pipe
	log.SetOutput(os.Stderr)
	return func() {
		c.flush()
		os.Stdout, os.Stderr = oldStdout, oldStderr
		log.SetOutput(oldLog)
	}, nil
}

// flush returns when everything printed so far has been sent.
func (c *console) flush() {
	c.stdout.flush()
	c.stderr.flush()
}

// flushMark follows the text to flush through the pipe. Unicode reserves it for a program's own use.
const flushMark = "\ufdd0"

type stream struct {
	pipe     *os.File
	target   atomic.Pointer[io.Writer]
	flushing sync.Mutex
	flushed  chan struct{}
}

// connect sends the stream to target, opening a pipe at first and after a cell has closed it.
func (s *stream) connect(target io.Writer) error {
	s.target.Store(&target)
	if _, err := s.pipe.Stat(); err == nil {
		return nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	s.pipe, s.flushed = writer, make(chan struct{}, 1)
	go s.forward(reader, s.flushed)
	return nil
}

func (s *stream) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	select {
	case <-s.flushed: // the cell printed a mark of its own
	default:
	}
	_, _ = s.pipe.WriteString(flushMark) // if the pipe is closed, so is flushed
	<-s.flushed
}

func (s *stream) forward(pipe io.ReadCloser, flushed chan<- struct{}) {
	defer close(flushed)
	defer func() { _ = pipe.Close() }()
	buffer := make([]byte, 64<<10)
	for held := 0; ; {
		n, err := pipe.Read(buffer[held:])
		if err != nil {
			return
		}
		text := buffer[:held+n]
		whole := wholeCharacters(text)
		for i, piece := range bytes.Split(text[:whole], []byte(flushMark)) {
			if i > 0 && len(flushed) == 0 {
				flushed <- struct{}{}
			}
			if len(piece) > 0 {
				_, _ = (*s.target.Load()).Write(piece) // with the notebook gone there is nobody to tell
			}
		}
		held = copy(buffer, text[whole:])
	}
}

// wholeCharacters returns the length of text without a final incomplete character.
func wholeCharacters(text []byte) int {
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) && !utf8.FullRune(text[start:]) {
			return start
		}
	}
	return len(text)
}
