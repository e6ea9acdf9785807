package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/internal/atomicfile"
	"github.com/dbnkit/dbn/plots"
)

const standardStream = "-"

// job is one run of a command: its files, and the options that its flags gave.
type job struct {
	*cobra.Command
	args           []string
	output, future string
	sheet          string // of DATA
	observed       []string
	showProgress   bool
	// given is for the library's call, dialect for reading any table, and layout for DATA alone.
	given, dialect, layout []dbnkit.Option
	drawing                []plots.Option
}

// options returns those of a call that can run for long.
func (j *job) options() []dbnkit.Option {
	options := append(slices.Clip(j.given), dbnkit.Context(j.Context()), dbnkit.Progress(j.showProgress))
	if j.future != "" {
		inputs, _ := j.readTable(j.future, "", j.dialect) // the frame carries any error to the call
		options = append(options, dbnkit.Future(inputs))
	}
	return options
}

func (j *job) fileOptions() []dbnkit.Option { return slices.Concat(j.dialect, j.layout) }

// checkFiles refuses, before any long work, an output that cannot be written or would replace an input.
func (j *job) checkFiles() error {
	inputs := append(slices.Clip(j.args), j.future)
	if first := slices.Index(inputs, standardStream); first >= 0 && slices.Contains(inputs[first+1:], standardStream) {
		return errors.New("only one file can be standard input")
	}
	if j.Annotations[mayReplace] != "" {
		inputs = inputs[1:]
	}
	return checkOutput(j.output, inputs...)
}

// mayReplace annotates a command whose output is a new version of its first argument.
const mayReplace = "may replace"

func replacing(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{mayReplace: "yes"}
	return cmd
}

func checkOutput(path string, others ...string) error {
	if path == "" || path == standardStream {
		return nil
	}
	if extension(path) == xlsxName {
		return fmt.Errorf("%s: workbooks are only read; write .csv or .parquet", path)
	}
	old, err := os.Stat(path)
	for _, other := range others {
		info, _ := os.Stat(other)
		if err == nil && old.Mode().IsRegular() && os.SameFile(old, info) || err != nil && filepath.Clean(path) == filepath.Clean(other) {
			return fmt.Errorf("writing %s would replace %s, which this run also uses", path, other)
		}
	}
	return atomicfile.Check(path)
}

func (j *job) printsResult() bool { return j.output == "" || j.output == standardStream }

// unlessCancelled gives up on work, such as reading a silent pipe, that does not watch the context.
func unlessCancelled[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

func (j *job) open(path string) (io.ReadCloser, error) {
	if path == standardStream {
		return io.NopCloser(j.InOrStdin()), nil
	}
	return os.Open(path)
}

// inFile says which file an error is about.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	} else if path == standardStream {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (j *job) readTable(path, sheet string, options []dbnkit.Option) (dataframe.DataFrame, error) {
	df, err := unlessCancelled(j.Context(), func() (dataframe.DataFrame, error) {
		if path != standardStream || sheet != "" {
			return readFile(path, sheet, options)
		}
		df, err := dbnkit.ParseCSV(j.InOrStdin(), options...)
		return df, inFile(path, err)
	})
	df.Err = err
	return df, err
}

func (j *job) data(path string) (dataframe.DataFrame, error) {
	return j.readTable(path, j.sheet, j.fileOptions())
}

func (j *job) readAll(path string) ([]byte, error) {
	return unlessCancelled(j.Context(), func() ([]byte, error) {
		if path == standardStream {
			return io.ReadAll(j.InOrStdin())
		}
		return os.ReadFile(path)
	})
}

func (j *job) model(path string) (*dbnkit.Model, error) {
	text, err := j.readAll(path)
	if err != nil {
		return nil, err
	}
	m, err := dbnkit.ParseModel(text)
	if err != nil || j.observed == nil {
		return m, inFile(path, err)
	}
	return m.Observe(j.observed...)
}

// modelAndData reads the first two arguments.
func (j *job) modelAndData() (m *dbnkit.Model, obs dataframe.DataFrame, err error) {
	if m, err = j.model(j.args[0]); err == nil {
		obs, err = j.data(j.args[1])
	}
	return m, obs, err
}

func (j *job) call(run verb) (dataframe.DataFrame, error) {
	m, obs, err := j.modelAndData()
	if err != nil {
		return obs, err
	}
	return run(m, obs, j.options()...)
}

// stoppingWriter fails once its context is done.
type stoppingWriter struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppingWriter) Write(text []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.w.Write(text)
}

// write sends a result that is no table to standard output, or to the file of -o.
func (j *job) write(produce func(io.Writer) error) error {
	if extension(j.output) == parquetName {
		return fmt.Errorf("the result is no table, so it cannot be written as %s", j.output)
	}
	return j.writeBytes(produce)
}

func (j *job) writeBytes(produce func(io.Writer) error) error {
	if j.printsResult() {
		return produce(stoppingWriter{j.Context(), j.OutOrStdout()})
	}
	return frame.WriteFile(j.output, func(w io.Writer) error { return produce(stoppingWriter{j.Context(), w}) })
}

// print writes a frame, unless its call failed.
func (j *job) print(df dataframe.DataFrame, err error) error {
	if err != nil {
		return err
	}
	return j.writeTable(func(table tableWriter) error { return table.Write(df) })
}

// printText writes lines, unless their call failed.
func (j *job) printText(text []byte, err error) error {
	if err != nil {
		return err
	}
	return j.write(func(w io.Writer) error {
		_, err := fmt.Fprintln(w, strings.TrimSuffix(string(text), "\n"))
		return err
	})
}

// saveModel writes a model in the format that the output's extension names, or prints it as JSON.
func (j *job) saveModel(m *dbnkit.Model, err error) error {
	if err != nil {
		return err
	} else if j.printsResult() {
		return j.printText(m.MarshalJSON())
	}
	return m.Save(j.output)
}

// report prints a table beside a result that went to the file of -o.
func (j *job) report(df dataframe.DataFrame) error {
	if j.output == standardStream {
		return nil
	}
	return dbnkit.PrintCSV(j.OutOrStdout(), df)
}
