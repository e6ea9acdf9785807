package cpd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// NewStats implements CPD.
func (t *Table) NewStats() Stats { return Stats{Counts: make([]float64, len(t.Prob))} }

// pooled returns the real and imagined counts of the visited rows, with those of tied rows in their leaders.
func (t *Table) pooled(stats Stats, prior Prior) []float64 {
	counts, visited := make([]float64, len(t.Prob)), make([]bool, t.Cases)
	for c := range t.Cases {
		states, _ := t.Row(c)
		for i, state := range states {
			count := stats.Counts[int(t.Starts[c])+i] + t.imagined(c, state)
			counts[int(t.Starts[t.leader(c)])+i] += count + prior.Pseudocount
			visited[t.leader(c)] = visited[t.leader(c)] || count > 0
		}
	}
	for c := range t.Cases {
		if !visited[c] {
			clear(counts[t.Starts[c]:t.Starts[c+1]])
		}
	}
	return counts
}

// withShares returns the table whose free entries are in proportion to shares.
// A row whose shares are all 0 keeps its values.
func (t *Table) withShares(shares []float64) (*Table, error) {
	probs := slices.Clone(t.Prob)
	next := &Table{Shape: t.Shape, Starts: []int32{0}, sparse: t.sparse, rules: t.rules,
		State: make([]int32, 0, len(probs)), Prob: make([]float64, 0, len(probs))}
	var entries []int
	for c := range t.Cases {
		var mass, total float64
		entries, mass = t.freeEntries(entries[:0], c)
		for _, entry := range entries {
			total += shares[entry]
		}
		for i := 0; total > 0 && i < len(entries); i++ {
			probs[entries[i]] = mass * (shares[entries[i]] / total)
		}
		states, _ := t.Row(c)
		for i, state := range states {
			next.add(int(state), probs[int(t.Starts[t.leader(c)])+i])
		}
		if err := next.endRow(); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// Update implements CPD: the mode of the Dirichlet posterior. For an HMM these are
// the Baum-Welch estimates of the transition and emission probabilities.
func (t *Table) Update(stats Stats, prior Prior) (CPD, []Note, error) {
	next, err := t.withShares(t.pooled(stats, prior))
	return next, nil, err
}

// LogPrior implements CPD: a Dirichlet density, up to a constant.
func (t *Table) LogPrior(prior Prior) float64 {
	sum := 0.0
	for c := 0; c < t.Cases && (prior.Pseudocount > 0 || t.rules.counts != nil); c++ {
		states, probs := t.Row(c)
		for i, p := range probs {
			sum += (prior.Pseudocount + t.imagined(c, states[i])) * math.Log(p)
		}
	}
	return sum
}

// Carry implements Carrier: entries that became 0 lose their places.
func (t *Table) Carry(stats Stats, next CPD) Stats {
	to, carried := next.(*Table), next.NewStats()
	for c := range t.Cases {
		states, _ := to.Row(c)
		for i, state := range states {
			carried.Counts[int(to.Starts[c])+i] = stats.Counts[t.Entry(c, state)]
		}
	}
	return carried
}

// LogLikelihood implements Summarised.
func (t *Table) LogLikelihood(stats Stats) float64 {
	sum := 0.0
	for entry, count := range stats.Counts {
		sum += count * math.Log(t.Prob[entry])
	}
	return sum
}

// choice is the free entries of a row. The first is the most probable.
type choice struct {
	c       int
	entries []int
	mass    float64 // that they share
}

// choices lists the rows that have free entries. It finds them on first use.
func (t *Table) choices() []choice {
	if known := t.knownChoices.Load(); known != nil {
		return *known
	}
	var rows []choice
	for c := range t.Cases {
		entries, mass := t.freeEntries(nil, c)
		for i, entry := range entries {
			if t.Prob[entry] > t.Prob[entries[0]] {
				entries[0], entries[i] = entry, entries[0]
			}
		}
		if len(entries) > 0 {
			rows = append(rows, choice{c, entries, mass})
		}
	}
	t.knownChoices.Store(&rows)
	return rows
}

// Free implements Tunable: the log odds of each entry against its row's largest.
func (t *Table) Free() []float64 {
	var free []float64
	for _, row := range t.choices() {
		for _, entry := range row.entries[1:] {
			free = append(free, math.Log(t.Prob[entry])-math.Log(t.Prob[row.entries[0]]))
		}
	}
	return free
}

// WithFree implements Tunable. No entry becomes 0.
func (t *Table) WithFree(free []float64, _ Prior) (CPD, error) {
	const leastLog = -600
	next := &Table{Shape: t.Shape, Starts: t.Starts, State: t.State, Prob: slices.Clone(t.Prob), sparse: t.sparse, rules: t.rules}
	for _, row := range t.choices() {
		odds := free[:len(row.entries)-1]
		free = free[len(odds):]
		largest, total := max(0, floats.Max(odds)), 0.0
		for i, entry := range row.entries {
			logOdds := 0.0
			if i > 0 {
				logOdds = odds[i-1]
			}
			next.Prob[entry] = math.Exp(max(leastLog, logOdds-largest))
			total += next.Prob[entry]
		}
		if math.IsNaN(total) {
			return nil, caseError(row.c, "its log odds are not finite")
		}
		for _, entry := range row.entries {
			next.Prob[entry] = row.mass * (next.Prob[entry] / total)
		}
	}
	for c := range t.rules.leaders {
		_, led := next.Row(t.leader(c))
		copy(next.Prob[t.Starts[c]:], led)
	}
	return next, nil
}
