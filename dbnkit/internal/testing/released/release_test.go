package released

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

var newRelease = flag.String("save", "", "save the files of this source in a folder of testdata with this name")

const rounding = 1e-9

// answers has result frames by the name of the question.
type answers map[string]tables.Table

// savedFile is a file that every release writes, and the questions that are put to it.
type savedFile struct {
	name string
	save func(path string)
	ask  func(t *testing.T, path string) answers
}

// check compares today's answers from each release's file with that release's own.
func (f savedFile) check(t *testing.T) {
	t.Run(f.name, func(t *testing.T) {
		if *newRelease != "" {
			f.record(t, filepath.Join("testdata", *newRelease, f.name))
		}
		paths := must(filepath.Glob(filepath.Join("testdata", "*", f.name)))
		if len(paths) == 0 {
			t.Fatal("no release has this file")
		}
		for _, path := range paths {
			f.compare(t, path)
		}
	})
}

func (f savedFile) record(t *testing.T, path string) {
	dbnkit.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	f.save(path)
	text := must(json.MarshalIndent(f.ask(t, path), "", " "))
	dbnkit.Check(os.WriteFile(path+".answers", append(text, '\n'), 0o644))
}

func (f savedFile) compare(t *testing.T, path string) {
	defer func() {
		failure := recover()
		if failure != nil {
			t.Errorf("%s: %v", path, failure)
		}
	}()
	var want answers
	dbnkit.Check(json.Unmarshal(must(os.ReadFile(path+".answers")), &want))
	got := f.ask(t, path)
	for question := range want {
		err := tables.Match(got[question], want[question], rounding)
		if err != nil {
			t.Errorf("%s: %s: %v", path, question, err)
		}
	}
}

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func table(df dataframe.DataFrame, err error) tables.Table {
	return tables.Of(must(df, err))
}

func load(name string) (*dbnkit.Model, dataframe.DataFrame) {
	path := filepath.Join("testdata", name)
	return must(dbnkit.LoadModel(path + ".json")), must(dbnkit.ReadCSV(path + ".csv"))
}
