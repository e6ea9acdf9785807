package cpd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// selector is one entry of "fixed" or "tied": "[component k] what [| parent=state, …]".
type selector struct {
	text      string
	what      string // without spaces
	component int    // from 1; 0 for any
	cases     []condition
	used      bool
}

// condition holds in the cases where a parent, whose state changes every stride cases, has one state.
type condition struct{ stride, states, state int }

// Selection is a list of selectors.
type Selection struct {
	key       string
	selectors []selector
}

// Select reads the entries of a declaration's "fixed" or "tied", which key names.
func Select(key string, texts []string, shape Shape) (*Selection, error) {
	s := &Selection{key: key}
	for _, text := range texts {
		what, given, conditional := strings.Cut(text, "|")
		one := selector{text: text}
		if words := strings.Fields(what); len(words) > 1 && words[0] == "component" {
			if k, err := strconv.Atoi(words[1]); err == nil && k > 0 {
				one.component, what = k, strings.Join(words[2:], "")
				if what == "" {
					what = "all"
				}
			}
		}
		one.what = squeezed(what)
		for part := range strings.SplitSeq(given, ",") {
			if !conditional {
				break
			}
			c, err := conditionOf(part, shape)
			if err != nil {
				return nil, fmt.Errorf("%s %q: %w", key, text, err)
			}
			one.cases = append(one.cases, c)
		}
		s.selectors = append(s.selectors, one)
	}
	return s, nil
}

func squeezed(text string) string { return strings.ReplaceAll(text, " ", "") }

func conditionOf(text string, shape Shape) (condition, error) {
	name, label, _ := strings.Cut(text, "=")
	name, label = strings.TrimSpace(name), strings.TrimSpace(label)
	var names []string
	stride := shape.Cases
	for _, p := range shape.Discrete {
		stride /= len(p.States)
		if p.Name != name {
			names = append(names, p.Name)
			continue
		}
		state := slices.Index(p.States, label)
		if state < 0 {
			return condition{}, fmt.Errorf("%q is not a state of %q %s", label, name, phrase.Choices(label, "states", p.States))
		}
		return condition{stride, len(p.States), state}, nil
	}
	return condition{}, fmt.Errorf("%q is not a discrete parent %s", name, phrase.Choices(name, "discrete parents", names))
}

// groups gives the group of the parameters whose names start with each word.
var groups = map[string]string{"p": "probs", "mean": "mean", "weight": "weights", "var": "var", "cov": "cov"}

// picks reports whether the selector covers a parameter of case c. Components count from 1; 0 is none.
func (s *selector) picks(c, component int, name string) bool {
	if s.component != 0 && s.component != component {
		return false
	}
	for _, given := range s.cases {
		if c/given.stride%given.states != given.state {
			return false
		}
	}
	word, _, indexed := strings.Cut(name, "(")
	group := indexed && (s.what == groups[word] || s.what == "cov" && word == "var" || s.what == word && groups[word] == "")
	picked := s.what == "all" || s.what != "" && group || s.what == squeezed(name)
	s.used = s.used || picked
	return picked
}

func (s *Selection) picks(c, component int, name string) bool {
	picked := false
	for i := range s.selectors {
		picked = s.selectors[i].picks(c, component, name) || picked
	}
	return picked
}

// Picks reports whether the selection covers the named parameter of case c.
func (s *Selection) Picks(c int, name string) bool { return s.picks(c, 0, name) }

// Check refuses an entry that has picked nothing, offering the names of known.
// A group that the distribution happens to lack, such as "weights", is no fault.
func (s *Selection) Check(known []Parameter) error {
	for _, one := range s.selectors {
		if one.used || one.component == 0 && (one.what == "all" || one.what == "weights" && !strings.HasPrefix(firstName(known), "p(")) {
			continue
		}
		names := []string{"all"}
		for _, p := range known {
			if word, _, indexed := strings.Cut(p.Name, "("); indexed && groups[word] != "" && !slices.Contains(names, groups[word]) {
				names = append(names, groups[word])
			}
		}
		for _, p := range known {
			names = append(names, p.Name)
		}
		return fmt.Errorf("%s %q names no parameter %s", s.key, one.text, phrase.Choices(one.what, "names", names))
	}
	return nil
}

func firstName(parameters []Parameter) string {
	if len(parameters) == 0 {
		return ""
	}
	return parameters[0].Name
}
