package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit"
)

type verb func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error)

func newVerbCommands() []*cobra.Command {
	rowFlags := slices.Concat(dataFlags, []flag{nodesFlag, keepFlag})
	return []*cobra.Command{
		newVerbCommand("filter MODEL DATA", "Infer the hidden nodes from the rows so far", "filter umbrella.json days.csv", dbnkit.Filter, rowFlags),
		newVerbCommand("smooth MODEL DATA", "Infer the hidden nodes from all rows", "smooth umbrella.json days.csv --time date --keep umbrella", dbnkit.Smooth, rowFlags),
		newVerbCommand("decode MODEL DATA", "Find the most probable path of the hidden nodes", "decode umbrella.json days.csv", dbnkit.Decode, rowFlags),
		newVerbCommand("score MODEL DATA", "Give the log-likelihood of each sequence", "score speaker.json utterances.csv --sequence id", dbnkit.Score, dataFlags),
		newPredictCommand(), newFitCommand(), newSimulateCommand(),
	}
}

// newVerbCommand makes a command that reads the files its usage names, and prints a frame.
func newVerbCommand(use, short, example string, run verb, flags []flag) *cobra.Command {
	files := 1 + strings.Count(use, "DATA")
	cmd := &cobra.Command{Use: use, Short: short, Example: "  dbnkit " + example}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != files {
			return fmt.Errorf("usage: dbnkit %s (%d files were given)", use, len(args))
		}
		return nil
	}
	options := withOptions(cmd, flags...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := dbnkit.LoadModel(args[0])
		var obs, result dataframe.DataFrame
		if err == nil && files == 2 {
			obs, err = dbnkit.ReadCSV(args[1])
		}
		if err == nil {
			result, err = run(m, obs, options()...)
		}
		if err != nil {
			return err
		}
		return dbnkit.PrintCSV(cmd.OutOrStdout(), result)
	}
	return cmd
}

func requireSteps(cmd *cobra.Command, steps *int) *cobra.Command {
	cmd.Flags().IntVar(steps, "steps", 0, "number of steps (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("steps"))
	return cmd
}

func newPredictCommand() *cobra.Command {
	var steps int
	predict := func(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
		return dbnkit.Predict(m, obs, steps, options...)
	}
	return requireSteps(newVerbCommand("predict MODEL DATA --steps K", "Forecast every node past the end of each sequence",
		"predict umbrella.json days.csv --steps 7", predict, slices.Concat(dataFlags, []flag{nodesFlag, futureFlag})), &steps)
}

func newSimulateCommand() *cobra.Command {
	var steps int
	simulate := func(m *dbnkit.Model, _ dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
		return dbnkit.Simulate(m, steps, options...)
	}
	return requireSteps(newVerbCommand("simulate MODEL --steps T", "Draw sequences, hidden nodes included",
		"simulate umbrella.json --steps 100 --sequences 5 --seed 1", simulate, []flag{seedFlag, sequencesFlag, nodesFlag, futureFlag}), &steps)
}

func newFitCommand() *cobra.Command {
	var cmd *cobra.Command
	var output string
	fit := func(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
		result, err := dbnkit.Fit(m, obs, options...)
		if err != nil {
			return result.Trace, err
		}
		cmd.PrintErrln(result)
		return result.Trace, result.Model.Save(output)
	}
	cmd = newVerbCommand("fit MODEL DATA -o FITTED", "Learn the parameters, save the model and print the trace",
		"fit start.json days.csv -o fitted.json --max-iter 50", fit, slices.Concat(dataFlags, fitFlags))
	cmd.Flags().StringVarP(&output, "output", "o", "", "`file` for the fitted model (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}
