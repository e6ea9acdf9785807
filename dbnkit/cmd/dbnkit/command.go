package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/dbnkit/dbn/dbnkit"
)

// command declares a subcommand. The words in capitals that follow its name in
// use are its arguments: [OPTIONAL], or REPEATED... at the end.
type command struct {
	use, short, long string
	examples         []string
	flags            []flag    // its own
	sections         []section // that it shares with others
	// saves says what -o is for, if that is not the printed result.
	saves string
}

// section is some flags under a heading of the help.
type section struct {
	title string
	flags []flag
}

func (s section) without(f flag) section {
	return section{s.title, slices.DeleteFunc(slices.Clone(s.flags), func(other flag) bool { return other.name == f.name })}
}

// running makes the command.
func (c command) running(run func(*job) error) *cobra.Command {
	cmd := &cobra.Command{Use: c.use, Short: c.short, Long: strings.TrimSpace(c.short + ".\n\n" + c.long), Args: checkArguments}
	cmd.Example = "  dbnkit " + strings.Join(c.examples, "\n  dbnkit ")
	j := &job{Command: cmd}
	output := value(text, "output", "write the result to this `file`, whole or not at all", &j.output).short("o")
	if c.saves != "" {
		output = value(text, "output", "`file` for "+c.saves, &j.output).short("o").required()
	}
	sections := slices.Concat([]section{{"Flags", append(slices.Clone(c.flags), output)}}, c.sections)
	var appliers []func(*job) error
	for _, s := range sections {
		for _, f := range s.flags {
			appliers = append(appliers, f.register(cmd))
		}
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error { return printUsage(cmd, sections) })
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		j.args, j.showProgress = args, term.IsTerminal(int(os.Stderr.Fd()))
		for _, apply := range appliers {
			if err := apply(j); err != nil {
				return err
			}
		}
		err := j.checkFiles()
		if err == nil {
			err = run(j)
		}
		return speakOfFlags(cmd, err)
	}
	return cmd
}

// printing makes a command whose result is a frame.
func (c command) printing(run func(*job) (dataframe.DataFrame, error)) *cobra.Command {
	return c.running(func(j *job) error { return j.print(run(j)) })
}

// verb is a function of the library from a model and observations to a frame.
type verb func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error)

// calling makes a command that prints a verb's result on MODEL and DATA.
func (c command) calling(run verb) *cobra.Command {
	return c.printing(func(j *job) (dataframe.DataFrame, error) { return j.call(run) })
}

// ofModel makes a command that prints a function's result on MODEL alone.
func (c command) ofModel(run func(*dbnkit.Model, ...dbnkit.Option) (dataframe.DataFrame, error)) *cobra.Command {
	return c.printing(func(j *job) (dataframe.DataFrame, error) {
		m, err := j.model(j.args[0])
		if err != nil {
			return dataframe.DataFrame{}, err
		}
		return run(m, j.options()...)
	})
}

// with turns a function that takes one more argument into a verb.
func with[T any](argument *T, run func(*dbnkit.Model, dataframe.DataFrame, T, ...dbnkit.Option) (dataframe.DataFrame, error)) verb {
	return func(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
		return run(m, obs, *argument, options...)
	}
}

// argumentNames returns the words of a command's usage between its name and its flags.
func argumentNames(cmd *cobra.Command) []string {
	names, _, _ := strings.Cut(cmd.Use, " -")
	return strings.Fields(names)[1:]
}

func checkArguments(cmd *cobra.Command, args []string) error {
	names := argumentNames(cmd)
	least, most := len(names)-strings.Count(strings.Join(names, ""), "["), len(names)
	if strings.Contains(cmd.Use, "...") {
		most = len(args)
	}
	if len(args) == 1 && streams(cmd) {
		least = 1 // standard input
	}
	if len(args) < least || len(args) > most {
		return fmt.Errorf("usage: %s %s (arguments given: %d; - stands for standard input)", cmd.Parent().CommandPath(), cmd.Use, len(args))
	}
	return nil
}

func printUsage(cmd *cobra.Command, sections []section) error {
	const width = 110
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	for _, s := range sections {
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		set.SortFlags = false
		for _, f := range s.flags {
			set.AddFlag(cmd.Flags().Lookup(f.name))
		}
		text += fmt.Sprintf("\n%s:\n%s", s.title, set.FlagUsagesWrapped(width))
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text)
	return err
}

// grouping makes a command that only holds others.
func grouping(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// speakOfFlags turns the library's "option MaxIter" into "--max-iter".
func speakOfFlags(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	message := regexp.MustCompile(`\boption [A-Z]\w+\b( \(--)?`).ReplaceAllStringFunc(err.Error(), func(mention string) string {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if strings.EqualFold("option "+strings.ReplaceAll(f.Name, "-", ""), mention) {
				mention = "--" + f.Name
			}
		})
		return mention
	})
	return reworded{err, message}
}

type reworded struct {
	cause   error
	message string
}

func (e reworded) Error() string { return e.message }
func (e reworded) Unwrap() error { return e.cause }
