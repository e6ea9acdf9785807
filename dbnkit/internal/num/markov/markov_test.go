package markov

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// Each kernel width, several windows, and evidence sharp enough to push states below 1e-308.
var recipes = []recipe{
	{1, []int{1, 7}, 1, 1},
	{2, []int{1, 2, 5, 7000, 3}, 2, 1},
	{4, []int{2049, 2050, 4097}, 4, 400},
	{5, []int{3500}, 1, 60},
	{7, slices.Repeat([]int{9}, 300), 7, 3},
	{6, []int{2500, 40}, -1, 20},
	{19, []int{1200}, 19, 5},
	{52, []int{450, 1, 60}, 52, 2},
	{70, []int{400}, -1, 30},
	{130, []int{200, 3}, 2, 1},
	{130, []int{200}, 2, 300},
	{60, []int{1500}, 0, 1}, // a ring, whose paths never merge
}

func eachProblem(t *testing.T, test func(t *testing.T, p problem, want answers)) {
	for i, r := range recipes {
		t.Run(fmt.Sprintf("%d states, sharpness %v", r.states, r.sharpness), func(t *testing.T) {
			p := r.draw(rand.New(rand.NewPCG(1, uint64(i))))
			test(t, p, p.solve())
		})
	}
}

func near(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d numbers, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= 1e-9*max(1, math.Abs(w))) {
			t.Fatalf("%s, number %d: %v, want %v", what, i, got[i], w)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryPassMatchesTheRecursionsOnLogs(t *testing.T) {
	eachProblem(t, func(t *testing.T, p problem, want answers) {
		steps := make([]float64, len(p.logs))
		c, posterior := p.chain(steps)
		_, err := c.forward(true)
		must(t, err)
		near(t, "filtered", slices.Concat(posterior...), slices.Concat(want.filtered...))
		near(t, "step log-likelihoods", steps, want.stepLogliks)
		logliks, err := c.forward(false)
		must(t, err)
		near(t, "scores", logliks, want.logliks)

		c, posterior = p.chain(nil)
		logliks, err = c.each(c.Smooth)
		must(t, err)
		near(t, "smoothed", slices.Concat(posterior...), slices.Concat(want.smoothed...))
		near(t, "the smoother's scores", logliks, want.logliks)
		counts := make([]float64, len(p.prior)*len(p.prior))
		for _, r := range c.recorders {
			for entry, count := range r.counts {
				counts[int(c.from[entry])*len(p.prior)+int(c.to[entry])] += count
			}
		}
		near(t, "counts", counts, slices.Concat(want.counts...))

		path, logProbs, err := c.decode()
		must(t, err)
		near(t, "the path's probability", logProbs, want.logProbs)
		if !slices.Equal(path, want.path) {
			t.Error("the path differs")
		}
	})
}

func TestSteppingGivesTheBatchResultToTheBit(t *testing.T) {
	eachProblem(t, func(t *testing.T, p problem, want answers) {
		c, batch := p.chain(make([]float64, len(p.logs)))
		_, err := c.forward(true)
		must(t, err)
		c, stepped := p.chain(make([]float64, len(p.logs)))
		rng := rand.New(rand.NewPCG(2, 3))
		for s, end := range p.bounds[1:] {
			var state []float64
			for first := p.bounds[s]; first < end; {
				next := min(end, first+1+rng.IntN(1<<rng.IntN(13)))
				if next == end {
					rest, smoothed := p.chain(nil)
					rest.Restore(state)
					must(t, rest.Smooth([]int{first, end}, []float64{0}))
					near(t, "smoothed", slices.Concat(smoothed...), slices.Concat(want.smoothed[first:end]...))
				}
				c.Restore(state)
				must(t, c.Advance([]int{first, next}, []float64{0}))
				state = c.Save(nil)
				first = next
			}
		}
		if !slices.Equal(slices.Concat(stepped...), slices.Concat(batch...)) {
			t.Error("the steps differ from the batch")
		}
	})
}

func TestSampledPathsHaveThePosteriorMarginalsAndMoves(t *testing.T) {
	const draws = 200
	eachProblem(t, func(t *testing.T, p problem, want answers) {
		c, _ := p.chain(nil)
		paths, err := c.sample(draws)
		must(t, err)
		squares, expected := 0.0, 0.0
		for step, probs := range want.smoothed {
			shares := make([]float64, len(probs))
			for _, path := range paths {
				shares[path[step]] += 1.0 / draws
				if !slices.Contains(p.bounds, step) && p.transition[path[step-1]][path[step]] == 0 || probs[path[step]] < 1e-12 {
					t.Fatalf("step %d is drawn as state %d, which has probability %g", step, path[step], probs[path[step]])
				}
			}
			squares += math.Pow(floats.Distance(shares, probs, 2), 2)
			expected += (1 - floats.Dot(probs, probs)) / draws
		}
		if squares > 3*expected+1e-3 {
			t.Errorf("the squared error is %g, and chance gives %g", squares, expected)
		}
	})
}

func TestTiesTakeTheFirstState(t *testing.T) {
	third := slices.Repeat([]float64{1.0 / 3}, 3)
	p := problem{third, [][]float64{third, third, third}, slices.Repeat([][]float64{{math.Inf(-1), -0.1, -0.1}}, 5000), []int{0, 5000}}
	c, _ := p.chain(nil)
	path, _, err := c.decode()
	if must(t, err); !slices.Equal(path, slices.Repeat([]int32{1}, 5000)) {
		t.Errorf("the path is %v...", path[:9])
	}
}

func TestEveryPassNamesTheFirstImpossibleStep(t *testing.T) {
	for _, at := range []int{1, 2048, 2049, 6000, 8999} {
		p := recipe{3, []int{9000}, -1, 1}.draw(rand.New(rand.NewPCG(4, 5)))
		// A left-to-right chain cannot go back.
		p.logs[at-1][0], p.logs[at][1], p.logs[at][2] = math.Inf(-1), math.Inf(-1), math.Inf(-1)
		want := at
		if at == 1 {
			want = 0
		}
		c, _ := p.chain(make([]float64, 9000))
		_, scored := c.forward(false)
		_, filtered := c.forward(true)
		c, _ = p.chain(nil)
		_, smoothed := c.each(c.Smooth)
		_, _, decoded := c.decode()
		_, sampled := c.sample(1)
		for i, err := range []error{scored, filtered, smoothed, decoded, sampled} {
			var impossible *ImpossibleError
			if !errors.As(err, &impossible) || impossible.Step != want {
				t.Errorf("pass %d with step %d impossible: %v", i, want, err)
			}
		}
	}
}
