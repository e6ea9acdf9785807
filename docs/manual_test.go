// Package docs tests the manual against the code.
package docs

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

var (
	goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	anyCode = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages() []string {
	found, _ := filepath.Glob("*.md")
	return append(found, "../README.md", "../CHANGELOG.md")
}

// plain drops the layout of code, which gofmt changes with its surroundings.
func plain(code string) string { return " " + strings.Join(strings.Fields(code), " ") + " " }

// testedCode returns the code of every test and notebook.
func testedCode(t *testing.T) string {
	t.Helper()
	var code strings.Builder
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "bin" || entry.Name() == ".git"):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			code.WriteString(read(t, path))
		case strings.HasSuffix(path, ".ipynb") && filepath.Base(filepath.Dir(path)) == "notebooks":
			var notebook struct{ Cells []struct{ Source []string } }
			err = json.Unmarshal([]byte(read(t, path)), &notebook)
			for _, cell := range notebook.Cells {
				code.WriteString(strings.Join(cell.Source, "") + "\n")
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return plain(code.String())
}

func TestGoCodeComesFromTestsOrNotebooks(t *testing.T) {
	tested := testedCode(t)
	for _, page := range pages() {
		for _, block := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
			if !strings.Contains(tested, strings.TrimSpace(plain(block[1]))) {
				t.Errorf("%s: no test or notebook runs\n%s", page, block[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, match := range link.FindAllStringSubmatch(anyCode.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !anchors(read(t, target))[match[2]] {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}

// anchors names the headings of a page as GitHub does.
func anchors(page string) map[string]bool {
	found := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		found["#"+strings.Map(func(r rune) rune {
			switch {
			case r == ' ' || r == '-':
				return '-'
			case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
				return unicode.ToLower(r)
			}
			return -1
		}, match[1])] = true
	}
	return found
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range pages() {
		if filepath.Dir(page) == "." && !strings.Contains(readme, "(docs/"+page+")") {
			t.Errorf("the README has no link to docs/%s", page)
		}
	}
}
