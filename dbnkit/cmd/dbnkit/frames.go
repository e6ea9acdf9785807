package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit"
)

// onTable makes a command that prints a function's result on DATA.
func (c command) onTable(run func(dataframe.DataFrame, *job) (dataframe.DataFrame, error)) *cobra.Command {
	return c.printing(func(j *job) (dataframe.DataFrame, error) {
		obs, err := j.data(j.args[0])
		if err != nil {
			return obs, err
		}
		return run(obs, j)
	})
}

func newDescribeCommand() *cobra.Command {
	return command{
		use: "describe DATA", short: "Summarise each column, without its missing cells",
		examples: []string{"describe river.csv"}, sections: []section{fileSection},
	}.onTable(func(obs dataframe.DataFrame, _ *job) (dataframe.DataFrame, error) { return dbnkit.Describe(obs) })
}

func newSortCommand() *cobra.Command {
	return command{
		use: "sort DATA", short: "Order the rows by sequence, and from the oldest to the newest",
		examples: []string{"sort export.csv --time date -o sorted.csv"}, sections: []section{{"Columns", keyFlags}, fileSection},
	}.onTable(func(obs dataframe.DataFrame, j *job) (dataframe.DataFrame, error) {
		return dbnkit.Sort(obs, j.given...)
	})
}

func newDeriveCommand() *cobra.Command {
	return command{
		use: "derive DATA NAME=FORMULA...", short: "Add columns that formulas compute",
		long:     "A lag such as price[t-1] stays within a sequence. A formula may use the columns defined before it.",
		examples: []string{"derive rates.csv 'r=100*log(USD/USD[t-1])' 'size=abs(r)' --time date --gaps ignore"},
		sections: []section{{"Columns", rowFlags}, fileSection},
	}.onTable(func(obs dataframe.DataFrame, j *job) (_ dataframe.DataFrame, err error) {
		for _, definition := range j.args[1:] {
			name, formula, found := strings.Cut(definition, "=")
			if !found {
				return obs, fmt.Errorf("%q is not written as NAME=FORMULA", definition)
			}
			obs, err = dbnkit.Derive(obs, strings.TrimSpace(name), formula, j.given...)
			if err != nil {
				return obs, err
			}
		}
		return obs, nil
	})
}

func newSplitCommand() *cobra.Command {
	var at, heldOutPath string
	var share float64
	return command{
		use: "split DATA --held-out FILE", short: "Hold out the rows from some time on, or a share of the sequences",
		long:     "It takes --at or --share. The rows that are kept are the result.",
		examples: []string{"split river.csv --at 1950 -o train.csv --held-out test.csv", "split vowels.csv --share 0.2 -o train.csv --held-out test.csv"},
		flags: []flag{
			value(text, "at", "the first `time` to hold out", &at),
			value(number, "share", "the `share` of the sequences to hold out, chosen at random", &share),
			value(text, "held-out", "`file` for the rows that are held out", &heldOutPath).required(),
			seedFlag,
		},
		sections: []section{{"Columns", keyFlags}, fileSection},
	}.running(func(j *job) error {
		if j.Flags().Changed("at") == j.Flags().Changed("share") {
			return errors.New("give either --at or --share")
		}
		second := *j
		second.output = heldOutPath
		if second.printsResult() {
			return errors.New("--held-out needs a file")
		}
		if err := checkOutput(heldOutPath, j.args[0], j.output); err != nil {
			return err
		}
		obs, err := j.data(j.args[0])
		if err != nil {
			return err
		}
		var kept, heldOut dataframe.DataFrame
		if j.Flags().Changed("at") {
			kept, heldOut, err = dbnkit.SplitAt(obs, at, j.given...)
		} else {
			kept, heldOut, err = dbnkit.SplitSequences(obs, share, j.given...)
		}
		return j.print(kept, second.print(heldOut, err))
	})
}
