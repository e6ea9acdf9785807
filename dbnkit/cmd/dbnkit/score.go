package main

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit"
)

// A table past either size is scored as a stream. A smaller one is read whole,
// so that all its rows help to settle its dates and to choose its engine.
const (
	wholeCells = 1 << 19
	wholeBytes = 1 << 23
)

func newScoreCommand() *cobra.Command {
	return command{
		use: "score MODEL DATA", short: "Give the log-likelihood of each sequence",
		long:     "A large table is read in pieces, so memory does not grow with the length of its sequences.",
		examples: []string{"score umbrella.json days.csv", "score machine.json log.csv.gz --sequence id"},
		flags:    []flag{doFlag}, sections: onData(),
	}.printing(func(j *job) (dataframe.DataFrame, error) {
		m, err := j.model(j.args[0])
		if err != nil {
			return dataframe.DataFrame{}, err
		}
		return score(j, m)
	})
}

// score is dbnkit.Score on the second argument, in constant memory where the engine allows.
func score(j *job, m *dbnkit.Model) (scores dataframe.DataFrame, err error) {
	path := j.args[1]
	source, err := j.open(path)
	if err != nil {
		return scores, err
	}
	defer source.Close()
	var seen bytes.Buffer
	head, err := unlessCancelled(j.Context(), func() (*dataframe.DataFrame, error) { return headIfLarge(j, source, &seen), nil })
	if err != nil {
		return scores, err
	}
	text := io.MultiReader(&seen, source)
	if head != nil {
		if stream := scoringStream(j, m, *head); stream != nil {
			absorb := func(rows dataframe.DataFrame) error {
				boundGarbage()
				return errors.Unwrap(stream.Absorb(rows))
			}
			if err := eachPiece(j, pieces(j, path, text), rowsAtATime(m), absorb); err != nil {
				return scores, err
			}
			return stream.Score()
		}
	}
	obs, err := unlessCancelled(j.Context(), func() (dataframe.DataFrame, error) { return dbnkit.ParseCSV(text, j.fileOptions()...) })
	if err != nil {
		return scores, inFile(path, err)
	}
	return dbnkit.Score(m, obs, j.options()...)
}

// headIfLarge returns the first rows of a large table. It copies what it reads to seen.
func headIfLarge(j *job, source io.Reader, seen *bytes.Buffer) (head *dataframe.DataFrame) {
	reader := dbnkit.NewCSVReader(io.TeeReader(source, seen), j.fileOptions()...)
	for cells := 0; cells < wholeCells && seen.Len() < wholeBytes; {
		rows, err := reader.Next()
		if err != nil {
			return nil // reading it whole meets the same end, or the same fault
		}
		cells += rows.Nrow() * rows.Ncol()
		if head == nil {
			head = &rows
		}
	}
	return head
}

// scoringStream returns nil unless a stream would do what Score does.
func scoringStream(j *job, m *dbnkit.Model, head dataframe.DataFrame) *dbnkit.Stream {
	stream, err := dbnkit.NewStream(m, append(j.options(), dbnkit.Progress(false))...)
	if err != nil {
		return nil
	}
	plan, err := dbnkit.Explain(m, head, append(j.options(), dbnkit.For("score"))...)
	if name, exact := stream.Engine(); err != nil || name != plan.Engine && (!exact || !plan.Exact) {
		return nil
	}
	return stream
}
