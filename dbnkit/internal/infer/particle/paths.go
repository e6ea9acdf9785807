package particle

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// paths is a set of paths on their way back through a sequence.
//
// At each step a path arrives at the ancestor of its next value. It is offered
// another particle, drawn by the filter's weights, and takes it by the ratio of
// the densities that the two give its later values (Bunch and Godsill, 2013).
// Where a transition has no noise, every offer fails and the path keeps to its ancestors.
type paths struct {
	*filter
	moves           task.Key // the random stream of the way back
	kept            []generation
	here            *generation
	index, proposed []int32
	pool            []int32
	spans           []block
	// later[k] has the paths' values k steps on, for as many steps as there are; later[0] is the present.
	later     [][][]float64
	behind    int     // steps walked
	effective float64 // the number of particles that they pass through here
	shares    []float64
	walks     []walk
}

// walk is one core's working space.
type walk struct {
	candidate, own, parent [][]float64
	scores                 [2][]float64
	uniforms               []float64
}

// startPaths readies count paths and room for span generations, reusing those of the last walk.
func (f *filter) startPaths(count, span int) *paths {
	if f.back == nil || len(f.back.index) != count {
		f.back = &paths{filter: f, index: make([]int32, count), proposed: make([]int32, count), pool: make([]int32, f.n), spans: cut(count), walks: make([]walk, len(f.workspaces))}
		for range f.Net.MaxLag + 1 {
			f.back.later = append(f.back.later, make([][]float64, f.columns))
		}
	}
	p := f.back
	p.behind, p.kept = 0, append(p.kept, make([]generation, max(0, span-len(p.kept)))...)
	return p
}

func (p *paths) stepBack(step int, g *generation, moveShare func(int) error, visit func(*paths, int) error) error {
	p.here = g
	p.source.Place(p.moves.At(g.slice, engine.ForBackwardMoves))
	var systematic resample.Resampler
	systematic.Ancestors(p.pool, g.weights, p.source.Rand)
	oldest := p.later[len(p.later)-1]
	copy(p.later[1:], p.later)
	p.later[0] = oldest
	for i, column := range g.values {
		oldest[i] = append(oldest[i][:0], column[0])
		if many(column) {
			oldest[i] = simd.Resize(oldest[i], len(p.index))
		}
	}
	if p.behind == 0 {
		systematic.Ancestors(p.index, g.weights, p.source.Rand)
		p.source.Shuffle(len(p.index), func(i, j int) { p.index[i], p.index[j] = p.index[j], p.index[i] })
	}
	err := p.crew.run(moveShare)
	if err == nil {
		err = p.checkSpread()
	}
	if err != nil {
		return p.place(step, err)
	}
	if err := visit(p, step); err != nil {
		return err
	}
	for j := 0; len(g.ancestors) > 0 && j < len(p.index); j++ {
		p.index[j] = g.ancestors[p.index[j]]
	}
	p.behind++
	return p.Task.Advance(1)
}

// checkSpread finds the effective sample size of particles that the paths pass through.
func (p *paths) checkSpread() error {
	counts, squares := p.pool, 0 // the pool has served
	clear(counts)
	for _, index := range p.index {
		squares += 2*int(counts[index]) + 1
		counts[index]++
	}
	p.effective = float64(len(p.index)) * float64(len(p.index)) / float64(squares)
	if !p.Checked && p.checkCollapse(p.effective) != nil {
		return fmt.Errorf("the smoothed paths have collapsed: they pass through an effective %.2g of %d particles, as happens where a transition has little noise or none; "+
			"use more Particles, or smooth with a Lag", p.effective, p.n)
	}
	return nil
}

// reportChecked writes and judges the smoothed marginals of a step. They are those of its particles, each weighed by the paths through it.
func (p *paths) reportChecked(out *engine.Output, step int) error {
	if p.effective < groups {
		return engine.Miss(step, "the smoothed paths pass through an effective %.2g of %d particles", p.effective, p.n)
	}
	p.shares = simd.Resize(p.shares, p.n)
	for i, count := range p.pool {
		p.shares[i] = float64(count) / float64(len(p.index))
	}
	return p.summariseLiving(out, step, p.here.slice, p.here.values, p.shares, &p.here.division)
}

// move makes a block of paths their offers, and fills in their values at this step.
func (p *paths) move(l *workspace, span int, b *block) error {
	w := &p.walks[l.index]
	index := p.index[b.first:b.end]
	proposed := p.proposed[b.first:b.end]
	if p.behind > 0 {
		l.random.Place(p.moves.At(p.here.slice, engine.ForBackwardMoves, span))
		w.uniforms = simd.Resize(w.uniforms, len(index))
		l.random.Uniforms(w.uniforms)
		for j, u := range w.uniforms {
			proposed[j] = p.pool[int(u*float64(len(p.pool)))]
		}
		for side, indices := range [][]int32{index, proposed} {
			w.scores[side] = simd.Resize(w.scores[side], len(index))
			if err := p.score(l, w.scores[side], indices, b); err != nil {
				return err
			}
		}
		l.random.Uniforms(w.uniforms)
		simd.Log(w.uniforms, w.uniforms)
		simd.Add(w.uniforms, w.uniforms, w.scores[0])
		for j, offered := range w.scores[1] {
			choice, other := index[j], proposed[j]
			if offered > w.uniforms[j] {
				choice = other
			}
			index[j] = choice
		}
	}
	for i, column := range p.here.values {
		if many(column) {
			pick(p.later[0][i][b.first:b.end], column, index)
		}
	}
	return nil
}

// score sums the log densities of the paths' later values that depend on the given particles.
func (p *paths) score(l *workspace, dst []float64, indices []int32, b *block) error {
	w := &p.walks[l.index]
	w.candidate, l.gains = points.Columns(w.candidate, p.columns, 0), simd.Resize(l.gains, len(dst))
	for variable := range p.Net.Variables {
		for i := p.first[variable]; i < p.first[variable]+p.depth[variable]*p.width[variable]; i++ {
			w.candidate[i] = pick(w.candidate[i], p.here.values[i], indices)
		}
	}
	clear(dst)
	for k := 1; k <= min(p.behind, p.Net.MaxLag); k++ {
		lookup := func(parent network.Parent) [][]float64 {
			if parent.Lag >= k {
				return p.of(w.candidate, parent.Variable, parent.Lag-k)
			}
			w.parent = stretch(w.parent[:0], p.of(p.later[k-parent.Lag], parent.Variable, 0), b)
			return w.parent
		}
		for node := range p.Net.Nodes() {
			family := p.Net.FamilyAt(node, p.here.slice+k)
			w.own = stretch(w.own[:0], p.of(p.later[k], node, 0), b)
			if !slices.ContainsFunc(w.own, present) ||
				!slices.ContainsFunc(p.Net.Families[family].Parents, func(parent network.Parent) bool {
					return parent.Lag >= k && slices.ContainsFunc(p.of(p.here.values, parent.Variable, parent.Lag-k), many)
				}) {
				continue
			}
			kernel := l.kernel(family)
			if !hasDensity(kernel.Family) {
				simd.Fill(dst, math.Inf(-1)) // no offer can be judged
				return nil
			}
			if err := kernel.LogMass(l.gains, w.own, l.at(family, len(dst), lookup)); err != nil {
				return l.blame(kernel, err)
			}
			simd.Add(dst, dst, l.gains)
		}
	}
	return nil
}
