// Command dbnkit runs dynamic Bayesian networks on CSV files, and executes notebooks.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "dbnkit:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "dbnkit",
		Short:         "Inference and learning in dynamic Bayesian networks",
		Long:          "Inference and learning in dynamic Bayesian networks.\n\nMODEL is a JSON model file and DATA a CSV file. Results go to standard output as CSV.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newVerbCommands()...)
	root.AddCommand(newNotebookCommands()...)
	return root
}
