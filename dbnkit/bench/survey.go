package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// A survey times every verb on every engine, with no peer, to find what is slow,
// grows faster than its input, or allocates at each step.

const (
	fewRows      = 20
	surveyHeader = "| call | rows | 20 rows, ms | usual, ms | 10 times, ms | growth | allocations a row | bytes allocated a byte in and out | command, ms |\n" +
		"|---|---|---|---|---|---|---|---|---|\n"
)

// subject is a model and an engine for it.
type subject struct {
	name, engine string
	rows         int // the usual size
	build        func() (*dbnkit.Model, error)
}

// errand is a verb as a survey calls it.
type errand struct {
	name string
	// divisor shrinks the data of a verb that does several passes' work.
	divisor int
	// words run the verb on the command line, if that is timed.
	words string
	call  func(m *dbnkit.Model, obs dataframe.DataFrame, engine dbnkit.Option) (dataframe.DataFrame, error)
}

func survey(chosen *regexp.Regexp) error {
	fmt.Print(surveyHeader)
	for _, s := range subjects {
		m, err := s.build()
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		for _, e := range errands {
			name := s.name + " " + s.engine + " " + e.name
			if !chosen.MatchString(name) {
				continue
			}
			cells, err := s.examine(m, e)
			if err != nil {
				cells = "| " + strings.ReplaceAll(err.Error(), "|", `\|`)
			}
			fmt.Printf("| %s | %s |\n", name, cells)
		}
	}
	return nil
}

// examine returns the cells of a row.
func (s subject) examine(m *dbnkit.Model, e errand) (string, error) {
	usual := max(fewRows, s.rows/e.divisor)
	var times []float64
	var call func() error
	var obs, result dataframe.DataFrame
	for _, rows := range []int{fewRows, usual, 10 * usual} {
		var err error
		if obs, err = observations(m, rows); err != nil {
			return "", err
		}
		call = func() (err error) { result, err = e.call(m, obs, dbnkit.Engine(s.engine)); return err }
		milliseconds, err := median(call)
		if err != nil {
			return "", err
		}
		times = append(times, milliseconds)
	}
	count, bytes := allocations(call)
	const cellBytes = 16 // of a number in a Gota column
	frames := cellBytes * float64(obs.Nrow()*obs.Ncol()+result.Nrow()*result.Ncol())
	commandTime, err := s.timeCommand(m, obs, e)
	return fmt.Sprintf("%d | %s | %s | %s | %.1f | %.2f | %.1f | %s", usual, digits(times[0]), digits(times[1]), digits(times[2]),
		times[2]/times[1], count/float64(obs.Nrow()), bytes/frames, commandTime), err
}

func observations(m *dbnkit.Model, rows int) (dataframe.DataFrame, error) {
	var observed []string
	for _, node := range m.Nodes() {
		if node.Observed {
			observed = append(observed, node.Name)
		}
	}
	return dbnkit.Simulate(m, rows, dbnkit.Nodes(observed...))
}

// allocations measures a call that is known to succeed.
func allocations(call func() error) (count, bytes float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	dbnkit.Check(call())
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs - before.Mallocs), float64(after.TotalAlloc - before.TotalAlloc)
}

// timeCommand times the whole process, from files to discarded output.
func (s subject) timeCommand(m *dbnkit.Model, obs dataframe.DataFrame, e errand) (string, error) {
	if *command == "" || e.words == "" {
		return "", nil
	}
	dir, err := os.MkdirTemp("", "dbnkit-bench")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	model, data := filepath.Join(dir, "model.json"), filepath.Join(dir, "data.csv")
	if err := m.Save(model); err != nil {
		return "", err
	}
	if err := dbnkit.WriteCSV(data, obs); err != nil {
		return "", err
	}
	words := strings.Fields(strings.ReplaceAll(e.words, "FITTED", filepath.Join(dir, "fitted.json")))
	milliseconds, err := median(func() error {
		return exec.Command(*command, slices.Concat(words, []string{model, data, "--engine", s.engine})...).Run()
	})
	return digits(milliseconds), err
}
