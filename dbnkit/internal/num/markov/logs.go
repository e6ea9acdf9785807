package markov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

var logTrusted, logWidest = math.Log(trusted), math.Log(widest)

// logStep takes one step from logs. It still goes through plain numbers, and
// sums on logs only for the states that came out too small to trust.
func (w *window) logStep(m *messages, o *operator, t, next int) (logScale float64, ok bool) {
	logs, weighted, out := w.scratch[1], w.scratch[2], m.at(next)
	logScale, ok = w.weighLogs(logs, m, t)
	if !ok {
		return 0, false
	}
	m.usesLogs, m.forms[next] = true, logarithmic
	if o.band != nil {
		w.passBand(out, o.band, logs)
		if slices.ContainsFunc(out[:w.size], func(l float64) bool { return l < -logWidest }) {
			return logScale, true
		}
		simd.Exp(out, out)
		return logScale - m.restore(next), true
	}
	if o.few && mostlySmall(logs[:w.size]) {
		simd.Fill(out, math.Inf(-1))
		w.mendSmall(out[:w.size], o, logs)
		return logScale, true
	}
	simd.Exp(weighted, logs)
	clear(out)
	if o.sparse == nil {
		simd.MatMul(out, weighted, o.matrix, 1, w.size, w.stride, 0)
	} else {
		o.sparse.Apply(out, weighted)
	}
	if !slices.ContainsFunc(out[:w.size], func(x float64) bool { return x*widest < 1 }) {
		return logScale - m.restore(next), true
	}
	simd.Log(out, out)
	w.mendSmall(out[:w.size], o, logs)
	return logScale, true
}

// restore marks row t as plain numbers again, lifts it into their range, and returns the log of the factor.
func (m *messages) restore(t int) float64 {
	floats.Scale(highest, m.at(t))
	m.forms[t] = recovered
	return math.Log(highest)
}

// mostlySmall judges from every fourth state whether plain numbers are worth a try.
func mostlySmall(logs []float64) bool {
	small := 0
	for i := 0; i < len(logs); i += 4 {
		if logs[i] < logTrusted {
			small++
		}
	}
	return 8*small > len(logs)
}

// mendSmall sums again, on logs, the outputs that are too small to trust. It
// lines up the terms that matter, so that exp and log run over whole arrays.
func (w *window) mendSmall(out []float64, o *operator, logs []float64) {
	const negligible = -40 // below one rounding error
	terms, sums := simd.Resize(w.terms, len(o.source)), w.small[:0]
	w.terms = terms
	count := 0
	starts := o.starts[:len(out)+1]
	sources := o.source
	logProbs := o.logProb[:len(o.source)]
	for j, l := range out {
		if l >= logTrusted {
			continue
		}
		// The best term so far stays out of the list, since its share is exactly 1.
		best, first := math.Inf(-1), count
		for k := starts[j]; k < starts[j+1]; k++ {
			term := logs[sources[k]] + logProbs[k]
			if term > best {
				term, best = best, term
			}
			if term-best > negligible {
				terms[count] = term
				count++
			}
		}
		out[j] = best
		if count > first {
			floats.AddConst(-best, terms[first:count])
			sums = append(sums, pendingSum{j, count})
		}
	}
	w.small = sums
	simd.Exp(terms[:count], terms)
	first := 0
	for n, pending := range sums {
		sum := 1.0
		for _, term := range terms[first:pending.end] {
			sum += term
		}
		terms[n], first = sum, pending.end
	}
	simd.Log(terms[:len(sums)], terms)
	for n, pending := range sums {
		out[pending.state] += terms[n]
	}
}

// pendingSum is a state whose lesser terms end at a place in the list.
type pendingSum struct{ state, end int }
