package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
	"time"
)

// The tests of installation unpack a tarball. This covers the form that Windows gets.
func TestZipHoldsOneDirectory(t *testing.T) {
	committed := time.Date(2026, 3, 4, 5, 6, 8, 0, time.UTC)
	release := archive{"dbnkit-v1", committed, []file{{"dbnkit.exe", 0o755, []byte("MZ")}, {"licenses/go/LICENSE", 0o644, []byte("terms")}}}
	packed, err := release.zip()
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range release.files {
		content, err := fs.ReadFile(unpacked, "dbnkit-v1/"+want.name)
		if got := unpacked.File[i]; err != nil || !bytes.Equal(content, want.content) || got.Mode() != want.mode || !got.Modified.Equal(committed) {
			t.Errorf("%s: %q, mode %v, time %v, error %v", want.name, content, got.Mode(), got.Modified, err)
		}
	}
}
