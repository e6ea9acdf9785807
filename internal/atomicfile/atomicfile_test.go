package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func names(t *testing.T, folder string) (list []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

// What the folder holds during the write is what a killed run would leave.
func TestKilledRunLeavesNothingHidden(t *testing.T) {
	folder := t.TempDir()
	err := Write(filepath.Join(folder, "out.csv"), func(io.Writer) error {
		for _, name := range names(t, folder) {
			if runtime.GOOS == "linux" || strings.HasPrefix(name, ".") {
				t.Errorf("a killed run would leave %s", name)
			}
		}
		return nil
	})
	if left := names(t, folder); err != nil || len(left) != 1 || left[0] != "out.csv" {
		t.Errorf("the folder has %v, and the error is %v", left, err)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out.csv")
	if err := WriteBytes(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	full := errors.New("full")
	err := Write(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return full
	})
	text, _ := os.ReadFile(path)
	if !errors.Is(err, full) || string(text) != "old" || len(names(t, folder)) != 1 {
		t.Errorf("the file holds %q among %v, and the error is %v", text, names(t, folder), err)
	}
}

func TestLinksAreWrittenThrough(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "report.html"), filepath.Join(folder, "latest.html")
	if err := os.Symlink("report.html", link); err != nil {
		t.Skip(err)
	}
	for _, content := range []string{"before the target exists", "over the target"} {
		if err := WriteBytes(link, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(target)
		if _, err := os.Readlink(link); err != nil || string(text) != content {
			t.Errorf("%s: the target holds %q, and reading the link gives %v", content, text, err)
		}
	}
}
