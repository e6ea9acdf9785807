package dbnkit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Innovations returns, for each row and each observed continuous column, the error
// of its one-step forecast in standard deviations. Each forecast also knows the
// row's earlier readings, so if the model is right, all the numbers are independent
// standard normals. A cell is empty where the reading is missing, was certain, or
// went to settle a [Diffuse] start. The engine is "kalman", or "ekf" or "ukf" by name.
func Innovations(m *Model, obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	return answer("Innovations", forData|forRows|forNodes, m, options, func(c *call) (frame.Frame, error) {
		run, nodes, err := c.prepareInnovations(obs)
		if err != nil {
			return nil, err
		}
		builder, out, err := result.Values(result.Observed(c.line, c.input.Rows()), c.net, nodes)
		if err == nil {
			err = run.Innovations(out)
		}
		if err != nil {
			return nil, err
		}
		return c.finish(builder)
	})
}

type innovator interface {
	Innovations(out *engine.Output) error
}

func (c *call) prepareInnovations(obs dataframe.DataFrame) (innovator, []int, error) {
	nodes, err := c.reported(true)
	if err != nil {
		return nil, nil, err
	}
	unread := func(node int) bool { return c.net.Variables[node].Discrete() || !c.net.Variables[node].Observed }
	if i := slices.IndexFunc(nodes, unread); i >= 0 && c.nodes != nil {
		return nil, nil, fmt.Errorf("option Nodes: node %q is not an observed number, so it has no innovations", c.net.Variables[nodes[i]].Name)
	}
	nodes = slices.DeleteFunc(nodes, unread)
	if len(nodes) == 0 {
		return nil, nil, errors.New("the model observes no numbers")
	}
	if err := c.observe(obs, 0); err != nil {
		return nil, nil, err
	}
	if c.engine == plan.Auto {
		c.engine = "kalman"
	}
	opened, err := c.open(engine.Filter)
	if run, ok := opened.(innovator); ok || err != nil {
		return run, nodes, err
	}
	return nil, nil, fmt.Errorf("engine %q has no innovations; \"kalman\", \"ekf\" and \"ukf\" have", c.engine)
}

// Whiteness tests whether the [Innovations] are free of autocorrelation up to the
// given lag. It returns a row for each "column": the number "n" of innovations, their
// "mean" and "variance", which should be near 0 and 1, the Ljung-Box "statistic", and
// its "p" value from a chi-squared with a degree of freedom for each lag. A small p
// means that the model misses some dynamics. Pairs never span sequences.
func Whiteness(m *Model, obs dataframe.DataFrame, lags int, options ...Option) (dataframe.DataFrame, error) {
	return answer("Whiteness", forData|forNodes, m, options, func(c *call) (frame.Frame, error) {
		if lags < 1 {
			return nil, fmt.Errorf("the number of lags must be at least 1, not %d", lags)
		}
		run, nodes, err := c.prepareInnovations(obs)
		if err != nil {
			return nil, err
		}
		names, columns, err := c.innovationColumns(run, nodes)
		if err != nil {
			return nil, err
		}
		counts := make([]int, len(names))
		means := make([]float64, len(names))
		variances := make([]float64, len(names))
		statistics := make([]float64, len(names))
		ps := make([]float64, len(names))
		for i, column := range columns {
			present := slices.DeleteFunc(slices.Clone(column), math.IsNaN)
			counts[i] = len(present)
			if counts[i] <= lags {
				return nil, fmt.Errorf("column %q has %d innovations, which is too few for %d lags", names[i], counts[i], lags)
			}
			means[i], variances[i] = stat.PopMeanVariance(present, nil)
			sum, freedom, err := c.squaredCorrelations(column, means[i], lags)
			if err != nil {
				return nil, err
			} else if freedom == 0 || variances[i] == 0 {
				return nil, fmt.Errorf("the innovations of column %q are all equal, or no two lie within %d steps", names[i], lags)
			}
			statistics[i] = sum / (variances[i] * variances[i]) * float64(counts[i]+2) / float64(counts[i])
			ps[i] = distuv.ChiSquared{K: float64(freedom)}.Survival(statistics[i])
		}
		return frame.Frame{frame.Strings("column", names), frame.Ints("n", counts), frame.Floats("mean", means), frame.Floats("variance", variances),
			frame.Floats("statistic", statistics), frame.Floats("p", ps)}, nil
	})
}

// innovationColumns returns the innovations by step.
func (c *call) innovationColumns(run innovator, nodes []int) (names []string, columns [][]float64, err error) {
	var starts []int
	for _, node := range nodes {
		starts, names = append(starts, len(names)), append(names, c.net.Variables[node].Columns...)
	}
	for range names {
		columns = append(columns, make([]float64, c.data.Steps()))
	}
	return names, columns, run.Innovations(&engine.Output{Nodes: nodes, Write: func(i, first, end int, rows []float64, stride int) {
		for d := range c.net.Variables[nodes[i]].Columns {
			for step := first; step < end; step++ {
				columns[starts[i]+d][step] = rows[(step-first)*stride+d]
			}
		}
	}})
}

// squaredCorrelations sums, over the lags that have any pairs, the squared sum of the pairs' products over their number.
func (c *call) squaredCorrelations(column []float64, mean float64, lags int) (sum float64, freedom int, err error) {
	for lag := 1; lag <= lags && err == nil; lag++ {
		products, pairs := 0.0, 0
		for sequence := range c.data.Sequences() {
			for step := c.data.Bounds[sequence] + lag; step < c.data.Bounds[sequence+1]; step++ {
				if product := (column[step] - mean) * (column[step-lag] - mean); !math.IsNaN(product) {
					products, pairs = products+product, pairs+1
				}
			}
		}
		if err = c.task.Err(); pairs > 0 {
			sum, freedom = sum+products*products/float64(pairs), freedom+1
		}
	}
	return sum, freedom, err
}
