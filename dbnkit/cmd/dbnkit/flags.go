package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dbnkit/dbn/dbnkit"
)

// flag ties a command-line flag to a library option. It registers the flag, and
// returns its name and the way to make the option once it is parsed.
type flag func(*cobra.Command) (name string, option func() dbnkit.Option)

func text(name, usage string, option func(string) dbnkit.Option) flag {
	return func(cmd *cobra.Command) (string, func() dbnkit.Option) {
		value := cmd.Flags().String(name, "", usage)
		return name, func() dbnkit.Option { return option(*value) }
	}
}

func list(name, usage string, option func(...string) dbnkit.Option) flag {
	return func(cmd *cobra.Command) (string, func() dbnkit.Option) {
		values := cmd.Flags().StringSlice(name, nil, usage)
		return name, func() dbnkit.Option { return option(*values...) }
	}
}

func integer(name, usage string, option func(int) dbnkit.Option) flag {
	return func(cmd *cobra.Command) (string, func() dbnkit.Option) {
		value := cmd.Flags().Int(name, 0, usage)
		return name, func() dbnkit.Option { return option(*value) }
	}
}

func number(name, usage string, option func(float64) dbnkit.Option) flag {
	return func(cmd *cobra.Command) (string, func() dbnkit.Option) {
		value := cmd.Flags().Float64(name, 0, usage)
		return name, func() dbnkit.Option { return option(*value) }
	}
}

var (
	seedFlag   = integer("seed", "seed of all random choices (default 0)", dbnkit.Seed)
	nodesFlag  = list("nodes", "the `nodes` to report, separated by commas", dbnkit.Nodes)
	keepFlag   = list("keep", "input `columns` to copy to the result", dbnkit.Keep)
	futureFlag = text("future", "CSV `file` with the inputs of the new steps", func(path string) dbnkit.Option {
		inputs, _ := dbnkit.ReadCSV(path) // the frame carries any error to the call
		return dbnkit.Future(inputs)
	})
	sequencesFlag = integer("sequences", "number of sequences to draw", dbnkit.Sequences)

	dataFlags = []flag{
		seedFlag,
		text("engine", "inference `engine` (default auto)", dbnkit.Engine),
		integer("particles", "number of particles of a sampling engine", dbnkit.Particles),
		text("sequence", "the `column` that tells sequences apart (default sequence)", dbnkit.Sequence),
		text("time", "the time `column` (default t)", dbnkit.Time),
		text("gaps", "`rule` for uneven times: fill (unobserved steps) or ignore (consecutive steps)", dbnkit.Gaps),
		list("labels", "hidden `nodes` whose columns are evidence", dbnkit.Labels),
		list("ignore", "`columns` to leave unread", dbnkit.Ignore),
		text("soft", "`rule` for node=state columns: likelihood (default) or jeffrey", dbnkit.Soft),
	}
	fitFlags = []flag{
		integer("max-iter", "most M-steps (default 500)", dbnkit.MaxIter),
		number("tol", "stop when the objective gains less than this a row; 0 never stops early (default 1e-6)", dbnkit.Tol),
		number("pseudocount", "added to the non-zero entries of visited table rows (default 0.001)", dbnkit.Pseudocount),
	}
)

// withOptions registers flags, and returns the way to get the options that were given.
func withOptions(cmd *cobra.Command, flags ...flag) func() []dbnkit.Option {
	var given []func([]dbnkit.Option) []dbnkit.Option
	for _, register := range flags {
		name, option := register(cmd)
		given = append(given, func(options []dbnkit.Option) []dbnkit.Option {
			if cmd.Flags().Changed(name) {
				return append(options, option())
			}
			return options
		})
	}
	return func() []dbnkit.Option {
		options := []dbnkit.Option{dbnkit.Context(cmd.Context()), dbnkit.Progress(term.IsTerminal(int(os.Stderr.Fd())))}
		for _, add := range given {
			options = add(options)
		}
		return options
	}
}
