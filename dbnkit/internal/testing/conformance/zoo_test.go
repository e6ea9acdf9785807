package conformance

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

// specimen is a model with data. The data in testdata has four sequences of unequal
// length, one after another, with empty rows at a start, in a middle and at an end.
type specimen struct {
	name  string
	model *dbnkit.Model
	obs   dataframe.DataFrame
}

var zoo = loadZoo()

func loadZoo() []specimen {
	var specimens []specimen
	for _, path := range must(filepath.Glob("testdata/*.json")) {
		stem := strings.TrimSuffix(path, ".json")
		specimens = append(specimens, specimen{filepath.Base(stem), must(dbnkit.LoadModel(path)), must(dbnkit.ReadCSV(stem + ".csv"))})
	}
	return specimens
}

func named(name string) specimen {
	return zoo[slices.IndexFunc(zoo, func(s specimen) bool { return s.name == name })]
}

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func parse(csv string) dataframe.DataFrame {
	return must(dbnkit.ParseCSV(strings.NewReader(csv)))
}

// tiled returns the model with sequences of the given lengths, which all repeat its rows from the first.
func (s specimen) tiled(lengths ...int) specimen {
	var rows, ids, times []int
	for id, length := range lengths {
		for step := range length {
			rows = append(rows, step%s.obs.Nrow())
			ids = append(ids, id+1)
			times = append(times, step+1)
		}
	}
	s.obs = s.obs.Subset(rows).Mutate(series.New(ids, series.Int, "sequence")).Mutate(series.New(times, series.Int, "t"))
	return s
}

// longZoo has sequences that span several blocks of rows, and more of them than cores.
func longZoo() []specimen {
	var specimens []specimen
	for _, s := range zoo {
		long := s.tiled(70, 3, 17, 9, 33)
		long.name += "-long"
		specimens = append(specimens, long)
	}
	return specimens
}

// rowsBySequence returns the row numbers of each sequence, in order of first appearance.
func rowsBySequence(df dataframe.DataFrame) [][]int {
	var ids []string
	var rows [][]int
	for row, id := range df.Col("sequence").Records() {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
			rows = append(rows, nil)
		}
		i := slices.Index(ids, id)
		rows[i] = append(rows[i], row)
	}
	return rows
}

// lastRows returns up to count rows from the end of each sequence.
func lastRows(df dataframe.DataFrame, count int) dataframe.DataFrame {
	var last []int
	for _, rows := range rowsBySequence(df) {
		last = append(last, rows[max(0, len(rows)-count):]...)
	}
	return df.Subset(last)
}

// interleaved returns a row of each sequence in turn.
func interleaved(df dataframe.DataFrame) dataframe.DataFrame {
	sequences := rowsBySequence(df)
	var order []int
	for step := range df.Nrow() {
		for _, rows := range sequences {
			if step < len(rows) {
				order = append(order, rows[step])
			}
		}
	}
	return df.Subset(order)
}

// future returns the options that a forecast or simulation of the given number of steps needs.
func (s specimen) future(steps int) []dbnkit.Option {
	if len(s.model.Inputs()) == 0 && !strings.HasPrefix(s.name, "oscillator") {
		return nil
	}
	csv := "u,dt\n"
	for step := range steps {
		csv += strconv.Itoa(step%3-1) + ",1\n"
	}
	return []dbnkit.Option{dbnkit.Future(parse(csv))}
}
