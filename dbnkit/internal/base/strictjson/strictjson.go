// Package strictjson decodes JSON that people write by hand. It refuses what
// encoding/json would pass over, and its errors give the line and no Go type.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// keyError is a fault at a key of some object, which lies within part if that is set.
type keyError struct {
	part, object []byte
	key, message string
	unknown      bool
}

func (e *keyError) Error() string { return e.message }

// Decode refuses unknown keys. Locate completes its errors.
func Decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return reword(text, decoder.Decode(into))
}

// Within notes that an error of Decode lies in some part of the file, which helps Locate.
func Within(part []byte, err error) {
	if at, ok := errors.AsType[*keyError](err); ok {
		at.part = part
	}
}

// Peek reads some keys of a whole file, and words a fault in its syntax.
func Peek(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	syntax, invalid := errors.AsType[*json.SyntaxError](err)
	switch {
	case !invalid:
		return Locate(text, reword(text, err), nil)
	case strings.Contains(err.Error(), "unexpected end"):
		return fmt.Errorf("line %d: the file ends inside its JSON, so it is cut short", lineAt(text, len(bytes.TrimRight(text, "\r\n"))))
	}
	return fmt.Errorf("line %d: not valid JSON: %w", lineAt(text, int(syntax.Offset)-1), err)
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// Locate puts the line before an error about a key, of which encoding/json gives only
// the name. For an unknown key it suggests one of keys.
func Locate(text []byte, err error, keys []string) error {
	var at *keyError
	if !errors.As(err, &at) {
		return err
	}
	offset := max(0, bytes.Index(text, at.part))
	offset += max(0, bytes.Index(text[offset:], at.object))
	if key := regexp.MustCompile(regexp.QuoteMeta(strconv.Quote(at.key)) + `\s*:`).FindIndex(at.object); key != nil {
		offset += key[0]
	}
	if at.unknown {
		err = fmt.Errorf("%w%s", err, keyHint(at.key, keys))
	}
	return fmt.Errorf("line %d: %w", lineAt(text, min(offset, len(text))), err)
}

// reword keeps Go's type names out of messages about a file.
func reword(object []byte, err error) error {
	var worded *keyError
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil || errors.As(err, &worded):
		return err
	case errors.As(err, &mismatch):
		key := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		message := fmt.Sprintf("a JSON %.60s is out of place", mismatch.Value)
		if key != "" {
			message += fmt.Sprintf(" in %q", key)
		}
		return &keyError{object: object, key: key, message: message + "; " + expected(mismatch.Type) + " belongs there"}
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		key, _ := strconv.Unquote(quoted)
		key = strings.ToValidUTF8(key[:min(len(key), 60)], "")
		return &keyError{object: object, key: key, message: fmt.Sprintf("unknown key %q", key), unknown: true}
	}
	return &keyError{object: object, message: err.Error()}
}

func expected(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a finite number"
	case reflect.Int:
		return "a whole number"
	}
	return "an object"
}

// keyHint names the nearest key of the format.
func keyHint(key string, keys []string) string {
	if slices.Contains(keys, key) {
		return ", which belongs at another level of the file"
	}
	hint, best := "", 3
	for _, known := range slices.Sorted(slices.Values(keys)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(key), known); distance < best {
			hint, best = fmt.Sprintf(" (did you mean %q?)", known), distance
		}
	}
	return hint
}

// Keys lists the keys of a type, at every level.
func Keys(t reflect.Type) []string {
	keys := map[string]bool{}
	collectKeys(t, keys, map[reflect.Type]bool{})
	return slices.Collect(maps.Keys(keys))
}

func collectKeys(t reflect.Type, keys map[string]bool, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		collectKeys(t.Elem(), keys, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); len(key) > 1 {
				keys[key] = true
			}
			collectKeys(field.Type, keys, seen)
		}
	}
}

// RefuseLosses finds in valid JSON what encoding/json would silently change:
// null, which it reads as 0, the first of two equal keys, and bytes that are not UTF-8.
func RefuseLosses(text []byte) error {
	var objects []map[string]bool
	var last []byte // string
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '{':
			objects = append(objects, map[string]bool{})
		case '}':
			objects = objects[:len(objects)-1]
		case 'n':
			return fmt.Errorf("line %d: null is not a value; give one or leave the key out", lineAt(text, at))
		case ':':
			if objects[len(objects)-1][string(last)] {
				return fmt.Errorf("line %d: the key %.60q is given twice", lineAt(text, at), last)
			}
			objects[len(objects)-1][string(last)] = true
		case '"':
			start := at + 1
			for at++; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			last = text[start:at]
			if !utf8.Valid(last) {
				return fmt.Errorf("line %d: the text is not UTF-8; save the file as UTF-8", lineAt(text, at))
			}
		}
	}
	return nil
}
