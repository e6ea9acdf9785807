package main

import (
	"cmp"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit"
)

func newPosteriorCommand() *cobra.Command {
	var drawsFile, modelFile string
	return command{
		use: "posterior MODEL DATA", short: "Sample the posterior of the named parameters, and print its summary",
		long:     "Standard error says whether the chains have converged.",
		examples: []string{"posterior volatility.json returns.csv --save-draws draws.csv --save-model mean.json"},
		flags: []flag{
			burnInFlag,
			option(integer, "chains", "number of chains, which run in parallel (default 4)", dbnkit.Chains),
			option(integer, "draws", "draws that each chain keeps (default 1000)", dbnkit.Draws),
			option(integer, "warmup", "iterations in which each chain tunes its proposals (default 200)", dbnkit.Warmup),
			value(text, "save-draws", "write the draws to this CSV `file`", &drawsFile),
			value(text, "save-model", "write the model with the posterior means to this `file`", &modelFile),
		},
		sections: onData(),
	}.printing(func(j *job) (summary dataframe.DataFrame, err error) {
		err = cmp.Or(checkOutput(drawsFile, j.args[0], j.args[1], j.output, modelFile), checkOutput(modelFile, j.args[1], j.output), checkModelOutput(modelFile))
		if err != nil {
			return summary, err
		}
		m, obs, err := j.modelAndData()
		if err != nil {
			return summary, err
		}
		drawn, err := dbnkit.Posterior(m, obs, j.options()...)
		if err != nil {
			return summary, err
		}
		j.PrintErrln(drawn)
		if drawsFile != "" {
			err = dbnkit.WriteCSV(drawsFile, drawn.Draws)
		}
		if err == nil && modelFile != "" {
			err = drawn.Model.Save(modelFile)
		}
		return drawn.Summary, err
	})
}
