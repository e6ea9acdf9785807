//go:build unix

package kernel_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

// command prepares the real dbnkit to run in dir, with its own Jupyter directory.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	must(t, errors.Join(buildKernel(), buildCommand()))
	cmd := exec.Command(filepath.Join(binDir, "dbnkit"), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "JUPYTER_DATA_DIR="+filepath.Join(dir, "jupyter"))
	return cmd
}

// newNotebook writes in.ipynb, a title and the given code cells, into a new directory.
func newNotebook(t *testing.T, code ...string) (dir string) {
	t.Helper()
	cells := []map[string]any{{"cell_type": "markdown", "source": "# A title"}}
	for _, source := range code {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source})
	}
	file, err := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 4, "cells": cells})
	must(t, err)
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "in.ipynb"), file, 0o600))
	return dir
}

func succeed(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func TestRunTwiceGivesTheSameBytes(t *testing.T) {
	dir := newNotebook(t, frameImports+`; import ("fmt"; "os")`, plotCell, `
for i := 0; i < 20; i++ {
	fmt.Fprintf(os.Stderr, "\rprogress %d", os.Getpid())
	fmt.Fprint(os.Stderr, "\r                    \r")
	fmt.Println("<script>", i)
	Show(dataframe.New(series.New([]string{"<script>"}, series.String, "<script>")))
}`)
	succeed(t, command(t, dir, "run", "in.ipynb", "-o", "first/out.html", "-o", "first/out.ipynb"))
	succeed(t, command(t, dir, "run", "first/out.ipynb", "-o", "second/out.html", "-o", "second/out.ipynb"))
	for _, name := range []string{"out.html", "out.ipynb"} {
		if read(t, dir, "first", name) != read(t, dir, "second", name) {
			t.Errorf("%s differs between runs", name)
		}
	}
	page := read(t, dir, "first/out.html")
	wantAll(t, page, "<title>A title</title>", `src="data:image/png;base64,`, "&lt;script&gt; 19", "&lt;script&gt;</td>")
	if strings.Contains(page, "<script") || strings.Contains(page, `class="output stderr"`) {
		t.Error("the report holds a script or a progress line")
	}
}

func TestProgressLeavesNothing(t *testing.T) {
	must(t, buildKernel())
	dir := newNotebook(t, umbrellaCell, `import ("context"; "fmt"; "time")
ctx, cancel := context.WithTimeout(context.Background(), 1500*time.Millisecond)
fmt.Print("before, ")
fit, _ := dbnkit.Fit(m, days, dbnkit.MaxIter(1 << 30), dbnkit.Tol(0), dbnkit.Context(ctx))
fmt.Print("after")`)
	nb, err := notebook.Read(filepath.Join(dir, "in.ipynb"))
	must(t, err)
	must(t, nb.Run(t.Context(), filepath.Join(binDir, "dbnkit-kernel"), dir))
	if got := nb.Cells[2].Outputs; len(got) != 1 || got[0].Text != "before, after" {
		t.Errorf("got %+v", got)
	}
}

// holdPipe is a cell in which the kernel, and a child of it, keep a named pipe open.
const holdPipe = `import ("os"; "os/exec")
pipe, err := os.OpenFile("alive", os.O_WRONLY, 0)
child := exec.Command("sleep", "600")
child.Stdout = pipe`

// startWatched starts dbnkit run, and returns once the kernel holds the pipe.
// The returned function waits until no process does.
func startWatched(t *testing.T, run *exec.Cmd) (awaitNoProcess func()) {
	t.Helper()
	path := filepath.Join(run.Dir, "alive")
	must(t, syscall.Mkfifo(path, 0o600))
	must(t, run.Start())
	pipe, err := os.Open(path)
	must(t, err)
	return func() {
		_, err := new(bytes.Buffer).ReadFrom(pipe)
		must(t, errors.Join(err, pipe.Close()))
	}
}

func TestFailedRunNamesTheCellAndLeavesNothing(t *testing.T) {
	for _, c := range []struct{ code, timeout, want string }{
		{`panic("no luck")`, "0", "line 1: no luck"},
		{`os.Exit(3)`, "0", "line 1: the cell exited with status 3"},
		{`child.Process.Kill(); self, err := os.FindProcess(os.Getpid()); self.Kill()`, "0", "the kernel died (signal: killed)"},
		{`go func() { panic("in a goroutine") }(); for {}`, "0", "in a goroutine"},
		{`for {}`, "4s", "--timeout of 4s"},
	} {
		dir := newNotebook(t, holdPipe+"\nchild.Start()", c.code, "1")
		var stderr strings.Builder
		run := command(t, dir, "run", "in.ipynb", "-o", "out.html", "--timeout", c.timeout)
		run.Stderr = &stderr
		awaitNoProcess := startWatched(t, run)
		if run.Wait() == nil {
			t.Errorf("%s: the run succeeded", c.code)
		}
		awaitNoProcess()
		wantAll(t, stderr.String(), "in.ipynb: cell 3 (In [2], starting `"+c.code, c.want)
		if _, err := os.Stat(filepath.Join(dir, "out.html")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: a report was written", c.code)
		}
	}
}

func TestKernelEndsWithItsRunner(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, os.Kill} {
		run := command(t, newNotebook(t, holdPipe, "for {}"), "run", "in.ipynb", "-o", "out.html")
		run.Env = append(run.Env, "TMPDIR="+t.TempDir()) // a killed runner cannot tidy up
		awaitNoProcess := startWatched(t, run)
		must(t, run.Process.Signal(signal))
		if run.Wait() == nil {
			t.Errorf("the run succeeded after %v", signal)
		}
		awaitNoProcess()
	}
}

func TestTagsSkipAndForgiveCells(t *testing.T) {
	must(t, buildKernel())
	dir := newNotebook(t, `panic("skipped")`, `panic("forgiven")`, "6 * 7")
	nb, err := notebook.Read(filepath.Join(dir, "in.ipynb"))
	must(t, err)
	nb.Cells[1].Metadata["tags"] = []any{"skip-execution"}
	nb.Cells[2].Metadata["tags"] = []any{"raises-exception"}
	must(t, nb.Run(t.Context(), filepath.Join(binDir, "dbnkit-kernel"), dir))
	if len(nb.Cells[1].Outputs) > 0 || outputs(nb.Cells[2].Outputs).failure() != "line 1: forgiven\n   1 | panic(\"forgiven\")" || outputs(nb.Cells[3].Outputs).text() != "42" {
		t.Errorf("got %+v", nb.Cells)
	}
}

// tag gives the first code cell of in.ipynb a tag.
func tag(t *testing.T, dir, name string) {
	t.Helper()
	nb, err := notebook.Read(filepath.Join(dir, "in.ipynb"))
	must(t, err)
	nb.Cells[1].Metadata["tags"] = []any{name}
	file, err := nb.JSON()
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "in.ipynb"), file, 0o600))
}

func TestParametersAreDataAndAreRecorded(t *testing.T) {
	dir := newNotebook(t, `import "fmt"
file, rate := "a.csv", 0.5 // the defaults
var states int
columns, kept := []string{"x"}, true`, `fmt.Printf("%s|%T %v|%v|%q|%v", file, rate, rate, states, columns, kept)`)
	tag(t, dir, "parameters")
	const text = "\"; panic(`<b>雨`); _ = \"\\n\n$ls"
	succeed(t, command(t, dir, "run", "in.ipynb", "-p", "file="+text, "-p", "rate=2", "-p", "states=010", "-p", `columns=a,"b,c"`,
		"--hide-code", "-o", "out.html", "-o", "out.ipynb"))
	nb, err := notebook.Read(filepath.Join(dir, "out.ipynb"))
	must(t, err)
	if got := outputs(nb.Cells[2].Outputs).text(); got != text+`|float64 2|10|["a" "b,c"]|true` {
		t.Errorf("the notebook saw %q", got)
	}
	wantAll(t, read(t, dir, "out.ipynb"), `"name": "rate"`, `"value": "2.0"`, `"version": `)
	page := read(t, dir, "out.html")
	wantAll(t, page, "<code>states = 10</code>", "<code>kept = true</code>", "Made with dbnkit ", "float64 2")
	if strings.Contains(page, "<b>") || strings.Contains(page, "Printf") {
		t.Error("the report holds a parameter as markup, or its code")
	}
	out, err := command(t, dir, "run", "in.ipynb", "-p", "rate=2", "-o", "in.ipynb").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "is the notebook itself") {
		t.Errorf("replacing the defaults gave %v: %s", err, out)
	}
}

func TestAFailedRunKeepsWhatFinishedBesideTheGoodReport(t *testing.T) {
	dir := newNotebook(t, `trouble := ""`, "6 * 7", `if trouble == "panic" { panic("no luck") }; Show("partly"); for trouble == "spin" {}`, "7 * 8000")
	tag(t, dir, "parameters")
	succeed(t, command(t, dir, "run", "in.ipynb", "-o", "in.ipynb", "-o", "out.html"))
	good := read(t, dir, "out.html")
	for trouble, wants := range map[string][]string{"panic": {"no luck"}, "spin": {"\npartly", "--timeout of 4s"}} {
		out, err := command(t, dir, "run", "in.ipynb", "-p", "trouble="+trouble, "--keep-failed", "--timeout", "4s", "-o", "out.html", "-o", "out.ipynb").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "what finished is in out.failed.html and out.failed.ipynb") {
			t.Fatalf("%s: %v: %s", trouble, err, out)
		}
		page := read(t, dir, "out.failed.html")
		wantAll(t, page, append(wants, "<title>Failed: A title", "This run failed", "\n42<")...)
		if strings.Contains(page, "56000") || read(t, dir, "out.html") != good {
			t.Errorf("%s: the failed report has an earlier run's output, or has replaced the good one", trouble)
		}
	}
	succeed(t, command(t, dir, "run", "out.failed.ipynb", "-p", "trouble=", "-o", "mended.html"))
	if read(t, dir, "mended.html") != good {
		t.Error("a mended run still bears the marks of the failure")
	}
}

func TestRunWritesThroughASymbolicLink(t *testing.T) {
	dir := newNotebook(t, "6 * 7")
	must(t, os.WriteFile(filepath.Join(dir, "published.html"), []byte("old"), 0o600))
	must(t, os.Symlink("published.html", filepath.Join(dir, "latest.html")))
	succeed(t, command(t, dir, "run", "in.ipynb", "-o", "latest.html"))
	wantAll(t, read(t, dir, "published.html"), "\n42<")
	if _, err := os.Readlink(filepath.Join(dir, "latest.html")); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
}

func TestInstalledKernelStarts(t *testing.T) {
	dir := t.TempDir()
	succeed(t, command(t, dir, "kernel", "install"))
	var spec struct{ Argv []string }
	must(t, json.Unmarshal([]byte(read(t, dir, "jupyter/kernels/dbnkit/kernel.json")), &spec))
	if len(spec.Argv) != 2 || !strings.HasPrefix(spec.Argv[0], dir) || spec.Argv[1] != "{connection_file}" {
		t.Fatalf("argv is %q", spec.Argv)
	}
	kernel, err := jupyter.Start(t.Context(), spec.Argv[0], dir)
	must(t, err)
	defer kernel.Close()
	session{t, t.Context(), kernel}.gives("6 * 7", "42")
}

func TestInterpreterStaysOutOfOtherPrograms(t *testing.T) {
	for pkg, unwanted := range map[string][]string{"..": {"gomacro", "gonum.org/v1/plot"}, "../cmd/dbnkit": {"gomacro"}} {
		deps, err := exec.Command("go", "list", "-deps", pkg).Output()
		must(t, err)
		for _, name := range unwanted {
			if bytes.Contains(deps, []byte(name)) {
				t.Errorf("%s links %s", pkg, name)
			}
		}
	}
}
