package structure_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

// withGaps empties a share of the cells of each column but the time.
func withGaps(obs dataframe.DataFrame, share float64) dataframe.DataFrame {
	rng := rand.New(rand.NewPCG(7, 7))
	var columns []series.Series
	for _, name := range obs.Names() {
		column := obs.Col(name)
		for row := range column.Len() {
			if name != "t" && name != "sequence" && rng.Float64() < share {
				column.Elem(row).Set("NaN")
			}
		}
		columns = append(columns, column)
	}
	return dataframe.New(columns...)
}

func TestScatteredGapsLoseNoArcs(t *testing.T) {
	for _, states := range []int{2, 0} {
		m := network(t, 1, 15, states, 1)
		obs := withGaps(must(dbnkit.Simulate(m, 2000, dbnkit.Seed(1))), 0.1)
		for _, criterion := range []string{"ebic", "pc"} {
			found := learn(t, obs, dbnkit.Criterion(criterion))
			// PC is unsure of a link's direction. Of 400 pairs without an arc, chance may link one or two.
			missed := slices.DeleteFunc(m.Arcs(), func(arc dbnkit.Arc) bool {
				turned := dbnkit.Arc{From: arc.To, To: arc.From}
				return slices.Contains(found.Model.Arcs(), arc) || criterion == "pc" && arc.Lag == 0 && slices.Contains(found.Model.Arcs(), turned)
			})
			if found.Steps != 1999 || len(missed) > 0 || found.Arcs.Nrow() > len(m.Arcs())+2 {
				t.Errorf("%d states, %s: missed %v in %v", states, criterion, missed, found)
			}
		}
	}
}

func TestAParentThatIsOftenMissingBeatsItsStandIn(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var cause, standIn, y []float64
	for row := range 2000 {
		x := rng.NormFloat64()
		standIn = append(standIn, x+0.5*rng.NormFloat64())
		y = append(y, x+rng.NormFloat64())
		if row%3 > 0 {
			x = math.NaN()
		}
		cause = append(cause, x)
	}
	obs := dataframe.New(series.New(cause, series.Float, "cause"), series.New(standIn, series.Float, "standIn"), series.New(y, series.Float, "y"))
	found := learn(t, obs, dbnkit.MaxLag(0), dbnkit.Forbid("y", "*"))
	if parents := found.Model.Nodes()[2].CPD.Parents; len(parents) != 1 || parents[0] != "cause" {
		t.Error(found)
	}
	if _, err := dbnkit.ArcConfidence(obs, 3, dbnkit.MaxLag(0)); err != nil {
		t.Error(err)
	}
}
