package notebook

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func readString(t *testing.T, content string) (*Notebook, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.ipynb")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

// testdata/saved.ipynb was written by Jupyter's nbformat.
func TestRewritingChangesNoByte(t *testing.T) {
	want, err := os.ReadFile("testdata/saved.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	nb, err := readString(t, string(want))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := nb.JSON(); err != nil || string(got) != string(want) {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, content := range []string{"", "a,b\n1,2", "null", `{"format": "dbnkit/1"}`, `{"nbformat": 3, "cells": []}`} {
		if _, err := readString(t, content); err == nil || !strings.Contains(err.Error(), "test.ipynb is not a notebook") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestSettle(t *testing.T) {
	stream := func(name string, text Text) Output { return Output{Type: "stream", Name: name, Text: text} }
	picture := Output{Type: "display_data", Data: Bundle{"text/plain": []byte(`"shown"`)}}
	got := settle([]Output{
		stream("stderr", "\rfit 1%"), stream("stdout", "a"), stream("stderr", "\r      \rlate\r\n"), stream("stdout", "b \n"),
		picture,
		stream("stderr", "\rfit 99%\r       \r"), stream("stdout", "12345\r雨b"),
	})
	want := []Output{stream("stdout", "ab \n"), stream("stderr", "late\n"), picture, stream("stdout", "雨b345")}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
