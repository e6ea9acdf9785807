package kernel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/kernelbuild"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"

	// The tests build these into programs, so a change in them must void cached results.
	_ "github.com/dbnkit/dbn/dbnkit/internal/tool/report"
	_ "github.com/dbnkit/dbn/dbnkit/kernel"
	_ "github.com/dbnkit/dbn/dbnkit/kernel/linked"
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "dbnkit-test-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	m.Run()
}

var buildKernel = sync.OnceValue(func() error {
	return kernelbuild.Module{Dir: "."}.Build(context.Background(), filepath.Join(binDir, "dbnkit-kernel"), "gonum.org/v1/gonum/integrate/quad")
})

var buildCommand = sync.OnceValue(func() error {
	// go test caches a result until a file that the test looked at changes.
	if _, err := os.ReadDir("../cmd/dbnkit"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", binDir, "../cmd/dbnkit")
	cmd.Env = withoutCgo()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

func withoutCgo() []string { return append(os.Environ(), "CGO_ENABLED=0") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// session drives a real kernel, as Jupyter does.
type session struct {
	testing.TB
	ctx    context.Context
	kernel *jupyter.Kernel
}

func newSession(t testing.TB) session {
	t.Helper()
	must(t, buildKernel())
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // a hung kernel fails the test
	t.Cleanup(cancel)
	kernel, err := jupyter.Start(ctx, filepath.Join(binDir, "dbnkit-kernel"), t.TempDir())
	must(t, err)
	t.Cleanup(kernel.Close)
	return session{t, ctx, kernel}
}

type outputs []notebook.Output

// watch runs a cell, and calls seen for each output as it arrives.
func (s session) watch(code string, seen func(notebook.Output)) (all outputs) {
	s.Helper()
	must(s.TB, s.kernel.Execute(s.ctx, code, func(message jupyter.Message) {
		if message.Type == "status" || message.Type == "execute_input" {
			return
		}
		output := notebook.Output{Type: message.Type}
		must(s.TB, json.Unmarshal(message.Content, &output))
		all = append(all, output)
		seen(output)
	}))
	return all
}

// run runs a cell that must succeed.
func (s session) run(code string) outputs {
	s.Helper()
	all := s.watch(code, func(notebook.Output) {})
	if failure := all.failure(); failure != "" {
		s.Fatalf("%s\nfailed: %s", code, failure)
	}
	return all
}

// gives runs a cell whose printed text and plain results must be want.
func (s session) gives(code, want string) {
	s.Helper()
	if got := s.run(code).text(); got != want {
		s.Errorf("%s\ngave %q, want %q", code, got, want)
	}
}

// fails runs a cell that must fail with an error containing want.
func (s session) fails(code, want string) outputs {
	s.Helper()
	all := s.watch(code, func(notebook.Output) {})
	if failure := all.failure(); !strings.Contains(failure, want) {
		s.Errorf("%s\nfailed with %q, want %q", code, failure, want)
	}
	return all
}

func (all outputs) failure() (text string) {
	for _, output := range all {
		text += strings.Join(output.Traceback, "\n")
	}
	return text
}

func (all outputs) text() string {
	var text strings.Builder
	for _, output := range all {
		plain, _ := output.Data.Text("text/plain")
		text.WriteString(string(output.Text) + plain)
	}
	return text.String()
}

// form joins the outputs' forms of one MIME type.
func (all outputs) form(mime string) (joined string) {
	for _, output := range all {
		text, _ := output.Data.Text(mime)
		joined += text
	}
	return joined
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}
