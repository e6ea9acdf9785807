package posterior

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/mcmc"
)

// Chains that pass both limits are called converged.
const (
	mostRHat      = 1.05
	leastPerChain = 25 // effective draws
)

// ownColumns are those of the draws that are not parameters.
var ownColumns = []string{"chain", "draw", "loglik"}

// Result is the draws and what they show.
type Result struct {
	Draws, Summary frame.Frame
	// Net has the posterior means, or the last draw if they make no model.
	Net        *network.Network
	Engine     string
	Particles  int
	Acceptance float64
	Converged  bool
	Notes      []string
}

func (p *problem) summarise(chains [][]mcmc.Draw) (*Result, error) {
	r := &Result{Engine: p.engine, Particles: p.Particles}
	names, values := p.names(), make([][]float64, len(p.space.Named))
	var chainOf, numbers []int
	var logliks []float64
	var logPrior float64
	for c, draws := range chains {
		for i, draw := range draws {
			if i == 0 || !slices.Equal(draw.X, draws[i-1].X) {
				var err error
				if r.Net, err = p.space.At(draw.X); err != nil {
					return nil, err
				}
				logPrior = p.logPrior(r.Net, draw.X)
				r.Acceptance += float64(min(i, 1)) / float64(len(chains)*(len(draws)-1))
			}
			chainOf = append(chainOf, c+1)
			numbers = append(numbers, i+1)
			logliks = append(logliks, draw.Value-logPrior)
			for k, param := range p.space.Named {
				values[k] = append(values[k], r.Net.Params[param].Value)
			}
		}
	}
	r.Draws = frame.Frame{frame.Ints("chain", chainOf), frame.Ints("draw", numbers)}
	for k, name := range names {
		r.Draws = append(r.Draws, frame.Floats(name, values[k]))
	}
	r.Draws = append(r.Draws, frame.Floats("loglik", logliks))
	means := r.tabulate(names, values, len(chains))
	r.Notes = append(r.Notes, p.notes()...)
	var all []float64
	for i, param := range p.Net.Params {
		all = append(all, param.Value)
		if slices.Contains(p.space.Named, i) {
			all[i], means = means[0], means[1:]
		}
	}
	if net, err := p.Net.WithParams(all); err == nil {
		r.Net = net
	} else {
		r.Notes = append(r.Notes, "the posterior means make no model, so Model has the last draw: "+err.Error())
	}
	return r, nil
}

// tabulate fills the summary and the verdict, and returns the means.
func (r *Result) tabulate(names []string, values [][]float64, chains int) []float64 {
	titles := []string{"mean", "sd", "q2.5", "q50", "q97.5", "rhat", "ess", "ess_tail"}
	columns := make([][]float64, len(titles))
	var unsettled []string
	for k, draws := range values {
		mean, sd := stat.MeanStdDev(draws, nil)
		sorted := slices.Sorted(slices.Values(draws))
		d := mcmc.Diagnose(slices.Collect(slices.Chunk(draws, len(draws)/chains)))
		quantile := func(p float64) float64 { return stat.Quantile(p, stat.LinInterp, sorted, nil) }
		for j, value := range []float64{mean, sd, quantile(0.025), quantile(0.5), quantile(0.975), d.RHat, d.Bulk, d.Tail} {
			columns[j] = append(columns[j], value)
		}
		if !(d.RHat <= mostRHat && d.Bulk >= float64(leastPerChain*chains)) {
			unsettled = append(unsettled, names[k])
		}
	}
	r.Summary = frame.Frame{frame.Strings("parameter", names)}
	for j, title := range titles {
		r.Summary = append(r.Summary, frame.Floats(title, columns[j]))
	}
	r.Converged = unsettled == nil
	if !r.Converged {
		r.Notes = append(r.Notes, fmt.Sprintf("do not rely on these draws: R-hat is over %v, or there are under %d effective draws a chain, for %s; raise Warmup and Draws, or give tighter priors",
			mostRHat, leastPerChain, phrase.List(unsettled)))
	}
	return columns[0]
}

// notes says what the draws assume that the user may not expect.
func (p *problem) notes() (notes []string) {
	var flat, held []string
	for _, i := range p.space.Named {
		if param := p.Net.Params[i]; param.Prior == nil && (param.Min == nil || param.Max == nil) {
			flat = append(flat, param.Name)
		}
	}
	if flat != nil {
		notes = append(notes, "these have a flat prior without end, so the data alone must bound them: "+phrase.List(flat))
	}
	whole, _ := free.Of(p.Net)
	for _, b := range whole.Blocks {
		if name := p.Net.Variables[p.Net.Families[b.Group[0]].Node].Name; !slices.Contains(held, name) {
			held = append(held, name)
		}
	}
	if held != nil {
		notes = append(notes, "only named parameters are drawn, so these nodes keep their numbers: "+phrase.List(held))
	}
	if refused, asked := p.refused.Load(), p.asked.Load(); 50*refused > asked {
		notes = append(notes, fmt.Sprintf("engine %q gave no likelihood at %d of %d proposals, which count as impossible; bound the parameters to where the model is valid", p.engine, refused, asked))
	}
	return notes
}
