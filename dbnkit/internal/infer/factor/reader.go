package factor

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Reader is one goroutine's working space for the numbers of a graph's factors.
// Its methods take steps that share the factor's slice, and rows of the factor's
// Stride. Some dozens of steps at a time cost far less than one.
type Reader struct {
	*Graph
	batcher    evidence.Batcher
	evaluators []cpd.Evaluator // by family, made when first needed
	tableLogs  [][]float64     // by family: a table's LogsByState
	bases      []int32
	certain    []int32
	wide, rows []float64
	belief     engine.Belief
}

// NewReader returns a reader.
func (g *Graph) NewReader() *Reader {
	families := len(g.Net.Families)
	return &Reader{Graph: g, batcher: evidence.Batcher{Net: g.Net, Data: g.Data}, evaluators: make([]cpd.Evaluator, families), tableLogs: make([][]float64, families)}
}

// Logs fills a row for each step with the logs of a factor. Log 0 is -Inf, as is
// the padding. It fails if a distribution has no density.
func (r *Reader) Logs(dst []float64, f *Factor, first, end int) error {
	dst = dst[:(end-first)*f.Stride]
	switch {
	case f.Constant != nil:
		clear(dst)
		for row := range slices.Chunk(dst, f.Stride) {
			copy(row, f.Constant())
		}
	case f.Kind == Emission:
		return r.emissionLogs(dst, f, first, end)
	case f.Kind == Evidence:
		r.evidenceRows(dst, f, first)
	default:
		clear(dst)
		family := &r.Net.Families[f.Family]
		x, width := r.batcher.Batch(family, first, end).Regressors, len(family.Shape.Regressors)
		for t, base := range r.knownCases(f, first, end) {
			f.fillProbs(dst[t*f.Stride:], family.CPD.(cpd.Discrete), base, x[t*width:][:width])
		}
	}
	simd.Log(dst, dst)
	return nil
}

func (r *Reader) evidenceRows(dst []float64, f *Factor, first int) {
	clear(dst)
	series := &r.Data.Series[f.Node]
	all := cpd.Batch{States: series.States, Soft: series.Soft}
	for t := range len(dst) / f.Stride {
		row := dst[t*f.Stride:][:f.Cells]
		if state := all.State(first + t); state >= 0 {
			row[state] = 1
		} else if soft := all.SoftRow(first+t, f.Cells); soft != nil {
			copy(row, soft)
		} else {
			simd.Fill(row, 1)
		}
	}
}

// knownCases returns what the known parents add to the case at each step.
func (r *Reader) knownCases(f *Factor, first, end int) []int32 {
	r.bases = append(r.bases[:0], make([]int32, end-first)...)
	for _, p := range f.known {
		for t, state := range r.Data.Series[p.Variable].States[first-p.Lag:][:len(r.bases)] {
			r.bases[t] += state * p.weight
		}
	}
	return r.bases
}

// lookedUp returns the family's table if the node's evidence is a state or nothing.
func (r *Reader) lookedUp(f *Factor) *cpd.Table {
	if series := &r.Data.Series[f.Node]; series.Soft != nil || series.States == nil {
		return nil
	}
	return r.table(f)
}

// table returns the table that has a family's probabilities and statistics, or nil.
func (r *Reader) table(f *Factor) *cpd.Table {
	switch d := r.Net.Families[f.Family].CPD.(type) {
	case *cpd.Table:
		return d
	case cpd.Tabular:
		return d.AsTable()
	}
	return nil
}

func (r *Reader) emissionLogs(dst []float64, f *Factor, first, end int) error {
	family, cases := &r.Net.Families[f.Family], f.cases()
	stride := simd.Pad(family.Shape.Cases)
	if f.Stride > f.Cells {
		simd.Fill(dst, math.Inf(-1))
	}
	if table := r.lookedUp(f); table != nil {
		if r.tableLogs[f.Family] == nil {
			r.tableLogs[f.Family] = table.LogsByState()
		}
		logs, states := r.tableLogs[f.Family], r.Data.Series[f.Node].States[first:end]
		for t, base := range r.knownCases(f, first, end) {
			row, source := dst[t*f.Stride:][:len(cases)], logs[int(1+states[t])*stride+int(base):]
			for i, c := range cases {
				row[i] = source[c]
			}
		}
		return nil
	}
	if r.Data.Series[f.Node].Empty() {
		for row := range slices.Chunk(dst, f.Stride) {
			clear(row[:f.Cells])
		}
		return nil
	}
	evaluator, err := r.evaluator(f.Family)
	if err != nil {
		return err
	}
	r.inPieces(f, first, end, func(from, to int) {
		evaluator.LogLikelihoods(r.wide, r.batcher.Batch(family, from, to))
		for t, base := range r.knownCases(f, from, to) {
			row, source := dst[(from-first+t)*f.Stride:][:len(cases)], r.wide[t*stride+int(base):]
			for i, c := range cases {
				row[i] = source[c]
				if row[i] <= simd.Impossible {
					row[i] = math.Inf(-1)
				}
			}
		}
	})
	return nil
}

// Check returns the error that Logs or Accumulate would have for a factor.
func (r *Reader) Check(f *Factor) (err error) {
	if r.Learns(f) && r.table(f) == nil && (f.Kind == Emission || r.Verb == engine.Fit) {
		_, err = r.evaluator(f.Family)
	}
	return err
}

func (r *Reader) evaluator(family int) (cpd.Evaluator, error) {
	if f := &r.Net.Families[family]; r.evaluators[family] == nil {
		evaluator, err := f.CPD.NewEvaluator()
		if err != nil {
			return nil, r.Net.Blame(f, err)
		}
		r.evaluators[family] = evaluator
	}
	return r.evaluators[family], nil
}

// inPieces cuts the steps so that a row over all the family's cases for each of them, in wide, stays small.
func (r *Reader) inPieces(f *Factor, first, end int, visit func(from, to int)) {
	stride := simd.Pad(r.Net.Families[f.Family].Shape.Cases)
	for from, steps := first, max(1, 1<<14/stride); from < end; from += steps {
		to := min(end, from+steps)
		r.wide = simd.Resize(r.wide, (to-from)*stride)
		visit(from, to)
	}
}

// widen spreads rows over the unknown parents, whose entries are apart cells
// apart, to rows over all the family's cases, in wide.
func (r *Reader) widen(f *Factor, first, end int, rows []float64, apart int) []float64 {
	stride, cases := len(r.wide)/(end-first), f.cases()
	clear(r.wide)
	for t, base := range r.knownCases(f, first, end) {
		row, wide := rows[t*f.Stride:], r.wide[t*stride+int(base):]
		for i, c := range cases {
			wide[c] = row[i*apart]
		}
	}
	return r.wide
}
