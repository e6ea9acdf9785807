package main

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	rng := newRandom()
	rounded := func(int) string { return strconv.FormatFloat(100*rng.NormFloat64(), 'f', 3, 64) }
	exact := func(int) string { return strconv.FormatFloat(rng.NormFloat64(), 'g', -1, 64) }
	label := func(int) string { return []string{"yes", "no", "maybe", ""}[rng.IntN(4)] }
	quoted := func(row int) string { return `"` + label(row) + `"` }
	stamp := func(row int) string { return time.Unix(int64(60*row), 0).UTC().Format(time.DateTime) }
	add := func(name, shape string, neighbour bool, target float64, prepare func([]byte) (trial, error), columns ...func(int) string) {
		workloads = append(workloads, workload{name, shape + ", 200000 rows", target, neighbour, func() (trial, error) { return prepare(tableText(200_000, columns)) }})
	}
	add("read", "ParseCSV, time stamps, labels and 3 rounded numbers", false, 5, readTrial, stamp, label, rounded, rounded, rounded)
	add("read-exact", "ParseCSV, 5 numbers of 17 digits", true, 5, readTrial, exact, exact, exact, exact, exact)
	add("read-quoted", "ParseCSV, 4 quoted labels and a count", true, 5, readTrial, quoted, quoted, quoted, quoted, strconv.Itoa)
	add("write", "PrintCSV, a count and 4 numbers, exact against Gota's six decimals", false, 0, writeTrial, strconv.Itoa, exact, exact, exact, exact)
}

func tableText(rows int, columns []func(row int) string) []byte {
	var text []byte
	for j := range columns {
		text = fmt.Appendf(text, "c%d,", j)
	}
	for row := 0; ; row++ {
		text[len(text)-1] = '\n'
		if row == rows {
			return text
		}
		for _, cell := range columns {
			text = append(append(text, cell(row)...), ',')
		}
	}
}

// gota times a call, and then takes the last column of the frame that it leaves.
func gota(df *dataframe.DataFrame, call func() error) []peer {
	return []peer{{"Gota", func() (timing, error) {
		milliseconds, err := median(call)
		return timing{Milliseconds: milliseconds, Answer: lastColumn(*df)}, err
	}}}
}

func lastColumn(df dataframe.DataFrame) []float64 { return df.Col(df.Names()[df.Ncol()-1]).Float() }

func readTrial(text []byte) (trial, error) {
	var ours, theirs dataframe.DataFrame
	return trial{
		call: func() (err error) {
			ours, err = dbnkit.ParseCSV(bytes.NewReader(text))
			return err
		},
		answer: func() []float64 { return lastColumn(ours) },
		peers: gota(&theirs, func() error {
			theirs = dataframe.ReadCSV(bytes.NewReader(text))
			return theirs.Err
		}),
	}, nil
}

func writeTrial(text []byte) (trial, error) {
	df, err := dbnkit.ParseCSV(bytes.NewReader(text))
	return trial{
		call: func() error { return dbnkit.PrintCSV(io.Discard, df) },
		answer: func() []float64 {
			var written bytes.Buffer
			dbnkit.Check(dbnkit.PrintCSV(&written, df))
			return lastColumn(dataframe.ReadCSV(&written))
		},
		peers: gota(&df, func() error { return df.WriteCSV(io.Discard) }),
	}, err
}
