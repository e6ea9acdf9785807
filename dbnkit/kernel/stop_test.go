//go:build unix

package kernel_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

// interrupt presses the stop button once, at the cell's first output.
func (s session) interrupt(code string) outputs {
	s.Helper()
	press := sync.OnceFunc(func() { must(s.TB, s.kernel.Interrupt()) })
	all := s.watch(code, func(notebook.Output) { press() })
	if !strings.HasPrefix(all.failure(), "interrupted") {
		s.Errorf("%s\nended with %q", code, all.failure())
	}
	return all
}

func TestStopButtonEndsInterpretedCode(t *testing.T) {
	s := newSession(t)
	s.run(`import ("fmt"; "sort"; "time"); kept := 42`)
	for _, endless := range []string{
		"for {}",
		"func spin() { for {} }\nspin()",
		"sort.Slice([]int{1, 2}, func(i, j int) bool { for {} })",
		"time.Sleep(time.Hour)",
	} {
		s.interrupt("before := 1\nfmt.Println(`started`)\n" + endless + "\nkept = 0")
		s.gives("kept + before", "43")
	}
}

func TestStopButtonEndsALongFit(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell)
	// The first output is the progress line, so the press lands inside the call.
	shown := s.interrupt("fit, _ := dbnkit.Fit(m, days, dbnkit.MaxIter(1 << 30), dbnkit.Tol(0))\ndays = days.Subset(0)")
	wantAll(t, shown.text(), "Fit: iteration")
	s.gives("dbnkit.Must(dbnkit.Smooth(m, days)).Nrow()", "200")
}

func TestAStoppedFitHandsOverItsBestModel(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell + "\nfit, err := dbnkit.Fit(m, days, dbnkit.MaxIter(2), dbnkit.Tol(0))")
	const endless = "dbnkit.Fit(m, days, dbnkit.MaxIter(1 << 30), dbnkit.Tol(0))"
	wantAll(t, s.interrupt("fit, err := "+endless).failure(), "is in fit.Model", "is in earlierFit")
	s.gives("Show(fit.Stop, earlierFit.Trace.Nrow(), fit.Loglik >= earlierFit.Loglik)", "cancelled"+"3"+"true")
	s.gives("dbnkit.Must(dbnkit.Smooth(fit.Model, days)).Nrow()", "200")
	wantAll(t, s.run("fit").text(), "cancelled", "value")

	s.run("post := days")
	s.interrupt("Show(1)\npost, _ = dbnkit.Filter(m, days, dbnkit.Engine(`particle`), dbnkit.Particles(2000000))")
	s.gives("post.Nrow()", "200")

	wantAll(t, s.interrupt("for { own, err := "+endless+"; dbnkit.Check(err) }").failure(), "is in stoppedFit.Model")
	s.gives("dbnkit.Must(dbnkit.Smooth(stoppedFit.Model, days)).Nrow()", "200")
}
