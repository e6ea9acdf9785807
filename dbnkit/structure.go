package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/learn/structure"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const (
	structureCall = forData | forNodes | forStructure
	maxResamples  = 100_000
)

// Structure is what [LearnStructure] found.
type Structure struct {
	// Model has the arcs, and blank distributions for [Fit] to fill.
	Model *Model
	// Arcs has "from", "to", "lag" and "gain": what the score would lose without the arc.
	Arcs dataframe.DataFrame
	// Score is on the scale of a log-likelihood, so higher is better. For "pc" it is BIC's.
	Score float64
	// Steps counts the steps that were used: those with every node known, then and back to [MaxLag].
	Steps int
	// Err is the error that LearnStructure returned.
	Err error
}

// LearnStructure finds the arcs, within and across steps, among the columns of
// obs: all but the sequence and time, or those in [Nodes].
//
// A column of text, or of at most 10 whole numbers, is a discrete node, and any
// other a linear-Gaussian one; [Numeric] and [Categorical] overrule that. A
// discrete node has only discrete parents. See [Criterion], [MaxLag],
// [MaxParents], [Require] and [Forbid].
func LearnStructure(obs dataframe.DataFrame, options ...Option) (Structure, error) {
	var found Structure
	err := begin("LearnStructure", structureCall, options, func(c *call) error {
		table, rules, err := c.tabulate(obs, options)
		if err != nil {
			return err
		}
		c.task.Stage(c.name, len(c.net.Variables))
		graph, err := structure.Learn(table, rules, c.task)
		if err != nil {
			return err
		}
		score, gains := structure.Assess(table, rules.Criterion, graph)
		var arcs [][2]int
		for child, parents := range graph {
			for _, parent := range parents {
				arcs = append(arcs, [2]int{parent, child})
			}
		}
		found = Structure{Arcs: append(c.arcFrame(arcs), frame.Floats("gain", slices.Concat(gains...))).Gota(), Score: score, Steps: table.Rows}
		found.Model, err = compile(structure.Declare(c.net, c.data, graph))
		return err
	})
	if err != nil {
		return Structure{Arcs: dataframe.DataFrame{Err: err}, Err: err}, err
	}
	return found, nil
}

// String sums the structure up, and lists each node's parents.
func (s Structure) String() string {
	if s.Model == nil {
		return fmt.Sprint(s.Err)
	}
	return fmt.Sprintf("%d arcs from %d steps; score %.8g\n%v", s.Arcs.Nrow(), s.Steps, s.Score, s.Model)
}

// ArcConfidence runs [LearnStructure] on bootstrap resamples of the steps, each
// drawn with its past. It returns "from", "to" and "lag" for every arc that
// appeared, surest first. "confidence" is the share of the resamples that had the
// arc, and "linked" the share that had it in either direction.
func ArcConfidence(obs dataframe.DataFrame, resamples int, options ...Option) (dataframe.DataFrame, error) {
	var result frame.Frame
	err := begin("ArcConfidence", structureCall, options, func(c *call) error {
		if resamples < 1 || resamples > maxResamples {
			return fmt.Errorf("the number of resamples must be from 1 to %d, not %d", maxResamples, resamples)
		}
		table, rules, err := c.tabulate(obs, options)
		if err != nil {
			return err
		}
		c.task.Stage(c.name, resamples)
		counts, err := structure.Bootstrap(table, rules, resamples, c.Seed, c.task)
		if err != nil {
			return err
		}
		var arcs [][2]int
		for child := range counts {
			for parent, count := range counts[child] {
				if count > 0 {
					arcs = append(arcs, [2]int{parent, child})
				}
			}
		}
		slices.SortStableFunc(arcs, func(a, b [2]int) int { return counts[b[1]][b[0]] - counts[a[1]][a[0]] })
		var confidence, linked []float64
		for _, arc := range arcs {
			count, reversed := counts[arc[1]][arc[0]], 0
			if arc[0] < len(counts) {
				reversed = counts[arc[0]][arc[1]]
			}
			confidence = append(confidence, float64(count)/float64(resamples))
			linked = append(linked, float64(count+reversed)/float64(resamples))
		}
		result = append(c.arcFrame(arcs), frame.Floats("confidence", confidence), frame.Floats("linked", linked))
		return nil
	})
	return deliver(result, err)
}

// arcFrame names arcs, each of which is a feature and its child.
func (c *call) arcFrame(arcs [][2]int) frame.Frame {
	f := frame.Frame{frame.NewStrings("from", len(arcs)), frame.NewStrings("to", len(arcs)), frame.NewInts("lag", len(arcs))}
	nodes := c.net.Variables
	for i, arc := range arcs {
		f[0].Strings[i].Value, f[1].Strings[i].Value, f[2].Ints[i].Value = nodes[arc[0]%len(nodes)].Name, nodes[arc[1]].Name, arc[0]/len(nodes)
	}
	return f
}

// tabulate reads obs as a network without arcs.
func (c *call) tabulate(obs dataframe.DataFrame, options []Option) (*structure.Table, structure.Settings, error) {
	rules, lag := c.learning.structure, *cmp.Or(c.learning.maxLag, new(1))
	if rules.Alpha != 0 && rules.Criterion != structure.PC {
		return nil, rules, errors.New(`option Alpha needs Criterion("pc")`)
	}
	rules.Criterion = cmp.Or(rules.Criterion, structure.EBIC)
	rules.Alpha, rules.MaxParents = cmp.Or(rules.Alpha, 0.01), *cmp.Or(c.learning.maxParents, new(4))
	err := c.refuse(options, "Engine", "Particles", "Labels", "Soft")
	if err == nil {
		c.net, err = c.columnsAsNodes(obs)
	}
	if err == nil {
		err = c.observe(obs, 0)
	}
	if err != nil {
		return nil, rules, err
	}
	table, err := structure.NewTable(c.net, c.data, lag)
	if err == nil {
		rules.Rules, err = c.arcRules(lag)
	}
	return table, rules, err
}

func (c *call) columnsAsNodes(obs dataframe.DataFrame) (*network.Network, error) {
	input, err := view(obs, "the data")
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(c.nodes, c.learning.numeric, c.learning.categorical) {
		if _, err := input.Need(name); err != nil {
			return nil, err
		}
	}
	keys := c.time
	keys.Taken = func(name string) bool { return name == "T" || slices.Contains(c.nodes, name) }
	sequence, time, err := timeline.Keys(input, keys)
	if err != nil {
		return nil, err
	}
	aside := slices.Clone(c.columns.Ignore)
	for _, key := range []*frame.Column{sequence, time} {
		if key != nil {
			aside = append(aside, key.Name)
		}
	}
	columns := slices.DeleteFunc(slices.Clone(input), func(column frame.Column) bool {
		return slices.Contains(aside, column.Name) || c.nodes != nil && !slices.Contains(c.nodes, column.Name)
	})
	return structure.Nodes(columns, c.learning.numeric, c.learning.categorical)
}
