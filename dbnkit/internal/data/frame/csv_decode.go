package frame

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

const encodingAdvice = "is not UTF-8 text; name the file's encoding with Encoding (--encoding), such as gbk or windows-1252"

// FindEncoding returns the encoding that has a WHATWG name. It is nil for UTF-8,
// whose decoder would hide bad bytes.
func FindEncoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, fmt.Errorf("%q is unknown; give a name of the WHATWG Encoding Standard, such as gbk, shift_jis or windows-1252", name)
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

// decode undoes gzip and the encoding, if there is one. A byte-order mark overrules it.
func decode(buffered *bufio.Reader, given encoding.Encoding) (io.Reader, error) {
	first, err := buffered.Peek(2)
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case bytes.Equal(first, []byte{0x1f, 0x8b}):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		buffered = bufio.NewReader(unzipped)
	}
	first, _ = buffered.Peek(2)
	switch string(first) {
	case "\xff\xfe", "\xfe\xff":
		given = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case "\xef\xbb":
		first, _ = buffered.Peek(3)
		if string(first) == "\ufeff" {
			_, _ = buffered.Discard(3) // they are in the buffer
			given = nil
		}
	}
	if given == nil {
		return buffered, nil
	}
	return given.NewDecoder().Reader(buffered), nil
}

// checkDecoded refuses the mark that a decoder leaves for bad bytes, which makes different labels equal.
func checkDecoded(f Frame, rowsBefore int) error {
	const advice = "is not text in the given Encoding (--encoding); name the one that the file was saved in"
	for _, c := range f {
		if strings.Contains(c.Name, "\ufffd") {
			return fmt.Errorf("the header %s", advice)
		}
		row := slices.IndexFunc(c.Strings, func(cell Cell[string]) bool { return strings.Contains(cell.Value, "\ufffd") })
		if row >= 0 {
			return c.Fault(rowsBefore+row, "the cell %s", advice)
		}
	}
	return nil
}
