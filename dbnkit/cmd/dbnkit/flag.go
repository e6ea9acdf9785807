package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// flag is a command-line flag, and what giving it does to a job.
type flag struct {
	name, shorthand string
	needed          bool
	define          func(set *pflag.FlagSet, shorthand string) (apply func(*job) error)
}

// kind is the method of pflag that defines a flag of one type.
type kind[T any] func(set *pflag.FlagSet, name, shorthand string, value T, usage string) *T

var (
	text     kind[string]    = (*pflag.FlagSet).StringP
	list     kind[[]string]  = (*pflag.FlagSet).StringSliceP // separated by commas
	repeated kind[[]string]  = (*pflag.FlagSet).StringArrayP
	integer  kind[int]       = (*pflag.FlagSet).IntP
	number   kind[float64]   = (*pflag.FlagSet).Float64P
	numbers  kind[[]float64] = float64List
	boolean  kind[bool]      = (*pflag.FlagSet).BoolP
)

// float64List keeps pflag from showing an empty list as a default.
func float64List(set *pflag.FlagSet, name, shorthand string, value []float64, usage string) *[]float64 {
	given := set.Float64SliceP(name, shorthand, value, usage)
	set.Lookup(name).DefValue = ""
	return given
}

func newFlag[T any](k kind[T], name, usage string, usual T, apply func(*job, T) error) flag {
	return flag{name: name, define: func(set *pflag.FlagSet, shorthand string) func(*job) error {
		given := k(set, name, shorthand, usual, usage)
		return func(j *job) error { return apply(j, *given) }
	}}
}

// action is a flag that cannot fail.
func action[T any](k kind[T], name, usage string, apply func(*job, T)) flag {
	return newFlag(k, name, usage, *new(T), func(j *job, given T) error {
		apply(j, given)
		return nil
	})
}

// value is a flag that sets a variable, which holds its default.
func value[T any](k kind[T], name, usage string, into *T) flag {
	return newFlag(k, name, usage, *into, func(_ *job, given T) error {
		*into = given
		return nil
	})
}

// option is a flag that stands for an option of the library.
func option[T any](k kind[T], name, usage string, build func(T) dbnkit.Option) flag {
	return action(k, name, usage, func(j *job, given T) { j.given = append(j.given, build(given)) })
}

// toggle is a flag for an option without arguments.
func toggle(name, usage string, build func() dbnkit.Option) flag {
	return action(boolean, name, usage, func(j *job, on bool) {
		if on {
			j.given = append(j.given, build())
		}
	})
}

// spread makes a variadic function take a slice.
func spread[T, R any](build func(...T) R) func([]T) R {
	return func(values []T) R { return build(values...) }
}

// parts is a flag that may be repeated. Each value is cut at the separators, in their order.
func parts(name, form, separators, usage string, apply func(*job, []string) error) flag {
	return newFlag(repeated, name, "as `"+form+"`: "+usage+"; may be repeated", nil, func(j *job, values []string) error {
		for _, whole := range values {
			cut := []string{whole}
			for _, separator := range separators {
				before, after, found := strings.Cut(cut[len(cut)-1], string(separator))
				if !found {
					return fmt.Errorf("%q is not written as %s", whole, form)
				}
				cut = append(cut[:len(cut)-1], strings.TrimSpace(before), strings.TrimSpace(after))
			}
			if err := apply(j, cut); err != nil {
				return err
			}
		}
		return nil
	})
}

// pairs is a flag for an option of two arguments.
func pairs(name, form, separator, usage string, build func(a, b string) dbnkit.Option) flag {
	return parts(name, form, separator, usage, func(j *job, cut []string) error {
		j.given = append(j.given, build(cut[0], cut[1]))
		return nil
	})
}

func (f flag) short(letter string) flag {
	f.shorthand = letter
	return f
}

func (f flag) required() flag {
	f.needed = true
	return f
}

// register returns what to do once the command line is parsed.
func (f flag) register(cmd *cobra.Command) func(*job) error {
	apply := f.define(cmd.Flags(), f.shorthand)
	if f.needed {
		cmd.Flags().Lookup(f.name).Usage += " (required)"
		cobra.CheckErr(cmd.MarkFlagRequired(f.name))
	}
	return func(j *job) error {
		if !cmd.Flags().Changed(f.name) {
			return nil
		}
		if err := apply(j); err != nil {
			return fmt.Errorf("--%s: %w", f.name, err)
		}
		return nil
	}
}

// choice is a flag that sets a variable to one of some words.
func choice(name, usage string, into *string, choices ...string) flag {
	return newFlag(text, name, usage+": "+strings.Join(choices, ", "), *into, func(_ *job, given string) error {
		*into = given
		if !slices.Contains(choices, given) {
			return fmt.Errorf("%q is unknown %s", given, phrase.Choices(given, "choices", choices))
		}
		return nil
	})
}
