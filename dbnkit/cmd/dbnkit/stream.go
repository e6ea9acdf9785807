package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dbnkit/dbn/dbnkit"
)

// streaming is filter --stream.
type streaming struct {
	on           bool
	resume, save string
	saveEvery    time.Duration
}

func newFilterCommand() *cobra.Command {
	var s streaming
	return command{
		use: "filter MODEL DATA", short: "Infer the hidden nodes from the rows so far",
		long: `Prints node=state for a discrete node, and x.mean and x.sd for a continuous one.
With --stream it answers each line as it arrives, in memory that does not grow with
the rows, and DATA defaults to standard input.`,
		examples: []string{"filter umbrella.json days.csv", "filter umbrella.json --stream --save monday.state < monday.csv",
			"filter umbrella.json tuesday.csv --resume monday.state --save tuesday.state"},
		flags: []flag{nodesFlag, keepFlag, doFlag},
		sections: onData(section{"Streaming", []flag{
			value(boolean, "stream", "answer each line as it arrives", &s.on),
			value(text, "resume", "go on from the state in this `file`; implies --stream", &s.resume),
			value(text, "save", "write the state to this `file` when the input ends, or on Ctrl-C; implies --stream", &s.save),
			value((*pflag.FlagSet).DurationP, "save-every", "also save while running, once this `time` has passed, such as 30s", &s.saveEvery),
		}}, querySection, summarySection),
	}.running(func(j *job) error {
		switch {
		case s.saveEvery != 0 && (s.save == "" || !j.printsResult()):
			return errors.New("--save-every needs --save, and results on standard output: the file of -o appears only at the end")
		case s.on || s.resume != "" || s.save != "":
			return s.run(j)
		}
		return j.print(j.call(dbnkit.Filter))
	})
}

// streams reports whether a command has --stream, or a flag that implies it.
func streams(cmd *cobra.Command) bool {
	on, err := cmd.Flags().GetBool("stream")
	resume, _ := cmd.Flags().GetString("resume")
	save, _ := cmd.Flags().GetString("save")
	return err == nil && (on || resume != "" || save != "")
}

func (s *streaming) run(j *job) error {
	path := append(j.args, standardStream)[1]
	if err := cmp.Or(checkOutput(s.save, append(j.args, j.output)...), checkOutput(j.output, s.resume)); err != nil {
		return err
	}
	m, err := j.model(j.args[0])
	if err != nil {
		return err
	}
	stream, err := s.open(m, append(j.given, dbnkit.Context(j.Context())))
	if err != nil {
		return err
	}
	source, err := j.openPieces(path)
	if err != nil {
		return err
	}
	defer source.Close()
	answer := func(table tableWriter) error { return s.answer(j, stream, pieces(j, source), rowsAtATime(m), table) }
	if j.printsResult() {
		// Ctrl-C is how a live stream ends. A cancelled push changes nothing, so the state is that after the last printed row.
		err = answer(dbnkit.NewCSVWriter(j.OutOrStdout()))
	} else {
		err = j.writeTable(answer)
	}
	if s.save != "" && (err == nil || errors.Is(err, context.Canceled) && j.printsResult()) {
		if err := stream.Save(s.save); err != nil {
			return err
		}
	}
	return err
}

func (s *streaming) open(m *dbnkit.Model, options []dbnkit.Option) (*dbnkit.Stream, error) {
	if s.resume != "" {
		return dbnkit.LoadStream(s.resume, m, options...)
	}
	return dbnkit.NewStream(m, options...)
}

func (s *streaming) answer(j *job, stream *dbnkit.Stream, arrivals <-chan piece, most int, table tableWriter) error {
	answer := func(rows dataframe.DataFrame) error {
		boundGarbage()
		return answerRows(stream, rows, table)
	}
	var saveDue <-chan time.Time
	for started := s.resume != ""; ; started = true {
		select {
		case <-j.Context().Done():
			return j.Context().Err()
		case <-saveDue:
			if err := stream.Save(s.save); err != nil {
				return err
			}
			saveDue = nil
		case next := <-arrivals:
			if errors.Is(next.err, io.EOF) && !started {
				return errors.New("the data has no rows")
			} else if errors.Is(next.err, io.EOF) {
				return nil
			} else if err := next.inParts(j, most, answer); err != nil {
				return err
			}
			if saveDue == nil && s.saveEvery > 0 {
				saveDue = time.After(s.saveEvery)
			}
		}
	}
}

// answerRows answers every row before a bad one, so that the output does not depend on how the rows arrived.
func answerRows(stream *dbnkit.Stream, rows dataframe.DataFrame, table tableWriter) error {
	beliefs, err := stream.Push(rows)
	if err == nil {
		return table.Write(beliefs)
	} else if rows.Nrow() == 1 || errors.Is(err, context.Canceled) {
		return errors.Unwrap(err)
	}
	if err := answerRows(stream, rowRange(rows, 0, rows.Nrow()/2), table); err != nil {
		return err
	}
	return answerRows(stream, rowRange(rows, rows.Nrow()/2, rows.Nrow()), table)
}
