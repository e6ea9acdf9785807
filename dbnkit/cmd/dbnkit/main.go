// Command dbnkit runs dynamic Bayesian networks on CSV files, and executes notebooks.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailed      = 1
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	switch err := newRootCommand().ExecuteContext(ctx); {
	case err == nil:
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "dbnkit: interrupted")
		os.Exit(exitInterrupted)
	default:
		fmt.Fprintln(os.Stderr, "dbnkit:", err)
		os.Exit(exitFailed)
	}
}

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "dbnkit",
		Short: "Inference and learning in dynamic Bayesian networks",
		Long: `Inference and learning in dynamic Bayesian networks.

MODEL is a model file: dbnkit's JSON, GeNIe's XDSL or BIF. DATA is a CSV, .parquet
or .xlsx file with a row for each step, or - for CSV on standard input. Results go
to standard output as CSV, or with -o to a CSV or .parquet file, which is written
whole or not at all.`,
		Example: `  dbnkit model gaussian-hmm --columns flow --states 2 -o start.json
  dbnkit fit start.json river.csv -o river.json
  dbnkit smooth river.json river.csv -o regimes.csv
  dbnkit plot probabilities regimes.csv -o regimes.png`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; %q lists the flags", err, cmd.CommandPath()+" --help")
	})
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Inference:", inferenceCommands()},
		{"Learning:", learningCommands()},
		{"Judging a model:", judgingCommands()},
		{"Models, tables and plots:", fileCommands()},
		{"Notebooks:", newNotebookCommands()},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			if cmd.Name() != "version" {
				cmd.GroupID = group.title
			}
			root.AddCommand(cmd)
		}
	}
	return root
}
