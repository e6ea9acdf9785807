package released

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

// rowsBeforeSaving leaves two sequences well under way, one in its first slices and one unseen.
const rowsBeforeSaving = 11

const particles = 24

type streamCase struct {
	model, engine string
	lag           int
	// sampled marks an engine whose later draws need not be the release's.
	sampled bool
	options []dbnkit.Option
}

var fillGaps = []dbnkit.Option{dbnkit.Gaps("fill")}

var streamCases = []streamCase{
	{model: "hmm", engine: "auto"},
	{model: "hmm", engine: "chain", lag: 2},
	{model: "hmm", engine: "interface"},
	{model: "soft", engine: "chain"},
	{model: "soft", engine: "interface", lag: 2},
	{model: "autoregressive", engine: "chain"},
	{model: "autoregressive", engine: "auto", lag: 2},
	{model: "coupled", engine: "interface"},
	{model: "coupled", engine: "interface", lag: 2},
	{model: "coupled", engine: "auto", options: []dbnkit.Option{dbnkit.Joint("pump", "valve")}},
	{model: "linear", engine: "kalman"},
	{model: "linear", engine: "kalman", lag: 2},
	{model: "diffuse", engine: "kalman"},
	{model: "diffuse", engine: "auto", lag: 2},
	{model: "oscillator", engine: "kalman", lag: 2},
	{model: "nonlinear", engine: "ekf"},
	{model: "nonlinear", engine: "ekf", lag: 2},
	{model: "nonlinear", engine: "ukf"},
	{model: "nonlinear", engine: "ukf", lag: 2},
	{model: "nonlinear", engine: "grid"},
	{model: "volatility", engine: "auto", options: fillGaps},
	{model: "volatility", engine: "grid", lag: 2, options: fillGaps},
	{model: "switching", engine: "imm"},
	{model: "switching", engine: "imm", lag: 2},
	{model: "switching", engine: "rbpf", sampled: true},
	{model: "switching", engine: "rbpf", sampled: true, lag: 2},
	{model: "nonlinear", engine: "particle", sampled: true, lag: 2},
	{model: "counts", engine: "particle", sampled: true, options: []dbnkit.Option{dbnkit.Resampling("stratified"), dbnkit.ResampleBelow(0.8)}},
	{model: "counts", engine: "auto", sampled: true, lag: 2},
	{model: "coupled", engine: "bk", options: []dbnkit.Option{dbnkit.Clusters([]string{"make", "pump"})}},
	{model: "coupled", engine: "bk", lag: 2},
	{model: "coupled", engine: "loopy"},
}

func TestSavedStreamsGoOn(t *testing.T) {
	for _, c := range streamCases {
		name := fmt.Sprintf("%s-%s-lag%d.stream", c.model, c.engine, c.lag)
		savedFile{name, c.save, c.ask}.check(t)
	}
}

func (c streamCase) allOptions() []dbnkit.Option {
	options := append(slices.Clone(c.options), dbnkit.Engine(c.engine))
	if c.lag > 0 {
		options = append(options, dbnkit.Lag(c.lag))
	}
	if c.sampled {
		options = append(options, dbnkit.Particles(particles), dbnkit.Seed(7))
	}
	return options
}

func (c streamCase) save(path string) {
	m, obs := load(c.model)
	stream := must(dbnkit.NewStream(m, c.allOptions()...))
	dbnkit.Check(stream.Absorb(tables.Rows(obs, 0, rowsBeforeSaving)))
	dbnkit.Check(stream.Save(path))
}

func (c streamCase) ask(t *testing.T, path string) answers {
	m, obs := load(c.model)
	stream := must(dbnkit.LoadStream(path, m, c.allOptions()...))
	got := answers{"Belief when opened": table(stream.Belief()), "Score when opened": table(stream.Score())}
	if c.lag > 0 && !c.sampled {
		got["Smooth when opened"] = table(stream.Smooth())
	}
	if stream.Absorb(tables.Rows(obs, 0, 1)) == nil {
		t.Errorf("%s has forgotten its times: it takes its first row again", path)
	}

	// The user's next file is written by today's code, from the release's state.
	resaved := filepath.Join(t.TempDir(), "stream")
	dbnkit.Check(stream.Save(resaved))
	later := tables.Rows(obs, rowsBeforeSaving, obs.Nrow())
	pushed := must(stream.Push(later))
	again := must(dbnkit.LoadStream(resaved, m, c.allOptions()...))
	err := tables.Match(table(again.Push(later)), tables.Of(pushed), 0)
	if err != nil {
		t.Errorf("%s, saved again: %v", path, err)
	}

	if c.sampled {
		c.checkSound(t, stream, pushed)
		return got
	}
	got["Push"] = tables.Of(pushed)
	got["Score"] = table(stream.Score())
	if c.lag > 0 {
		got["Smooth"] = table(stream.Smooth())
	}
	if len(m.Inputs()) == 0 && c.model != "oscillator" {
		got["Predict"] = table(stream.Predict(2))
	}
	return got
}

// checkSound holds a sampled stream to within its Monte Carlo error of a run with many particles.
func (c streamCase) checkSound(t *testing.T, stream *dbnkit.Stream, pushed dataframe.DataFrame) {
	m, obs := load(c.model)
	many := []dbnkit.Option{dbnkit.Engine(c.engine), dbnkit.Particles(5000)}
	want := tables.Rows(must(dbnkit.Filter(m, obs, many...)), rowsBeforeSaving, obs.Nrow())
	for _, name := range want.Names() {
		if want.Col(name).Type() != series.Float || name == "ess" || strings.HasSuffix(name, "_error") {
			continue
		}
		squares := 0.0
		for i, x := range want.Col(name).Float() {
			difference := pushed.Col(name).Elem(i).Float() - x
			squares += difference * difference
		}
		// The posterior variances are under 1/2, and a fifth of the particles may be effective.
		meanSquare := squares / float64(want.Nrow())
		if !(meanSquare < 0.5*5/particles) {
			t.Errorf("column %q has a mean squared error of %v", name, meanSquare)
		}
	}
	// Over seeds, the log-likelihood at so few particles strays by up to a fifth.
	err := tables.Match(table(stream.Score()), tables.Of(must(dbnkit.Score(m, obs, many...)).Select([]string{"sequence", "steps", "loglik"})), 0.3)
	if err != nil {
		t.Errorf("Score: %v", err)
	}
	if c.lag > 0 {
		must(stream.Smooth())
	}
}
