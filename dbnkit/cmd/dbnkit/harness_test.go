package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// asCommand makes the test binary the command, for the tests that need a process.
const asCommand = "DBNKIT_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// desk is a working directory that starts with the models of testdata.
type desk struct{ testing.TB }

func newDesk(t testing.TB) desk {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	d := desk{t}
	d.write("days.csv", "umbrella\nyes\nyes\nno\nyes\nyes\n")
	return d
}

func (d desk) write(name, text string) {
	d.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(name string) string {
	d.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		d.Fatal(err)
	}
	return string(text)
}

func (d desk) model(name string) *dbnkit.Model {
	d.Helper()
	m, err := dbnkit.LoadModel(name)
	if err != nil {
		d.Fatal(err)
	}
	return m
}

func execute(ctx context.Context, in io.Reader, out io.Writer, line string) error {
	root := newRootCommand()
	root.SetArgs(strings.Fields(strings.ReplaceAll(line, "'", "")))
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(io.Discard)
	return root.ExecuteContext(ctx)
}

func (d desk) try(input, line string) (string, error) {
	var out bytes.Buffer
	err := execute(d.Context(), strings.NewReader(input), &out, line)
	return out.String(), err
}

// run returns what a command prints.
func (d desk) run(line string) string {
	d.Helper()
	return d.pipe("", line)
}

func (d desk) pipe(input, line string) string {
	d.Helper()
	out, err := d.try(input, line)
	if err != nil {
		d.Fatalf("dbnkit %s: %v", line, err)
	}
	return out
}

// refuses checks that a command fails with these words, and leaves no result.
func (d desk) refuses(line string, words ...string) {
	d.Helper()
	out, err := d.try("", line)
	if drafts, _ := filepath.Glob(".dbnkit-*"); err == nil || out != "" || drafts != nil {
		d.Fatalf("dbnkit %s: printed %q and left %v, with error %v", line, out, drafts, err)
	}
	d.says(err.Error(), words...)
}

func (d desk) says(text string, words ...string) {
	d.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			d.Errorf("%q is not in: %.600s", word, text)
		}
	}
}

func (d desk) same(what, got, want string) {
	d.Helper()
	if got != want {
		d.Errorf("%s: got\n%.600s\nwant\n%.600s", what, got, want)
	}
}

// csv prints the result of a library call.
func (d desk) csv(df dataframe.DataFrame, err error) string {
	d.Helper()
	var out strings.Builder
	if err == nil {
		err = dbnkit.PrintCSV(&out, df)
	}
	if err != nil {
		d.Fatal(err)
	}
	return out.String()
}

func parse(text string) dataframe.DataFrame {
	return dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(text)))
}
