package bind

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// ReadFuture fills the inputs of the steps that lie ahead. future, which may be
// nil, has a row for each of them: for each sequence if it has the sequence
// column, and otherwise once for all. Its "dt" column overrides the spacing.
func ReadFuture(net *network.Network, data *evidence.Data, line *timeline.Timeline, future frame.Frame, rules Rules) error {
	inputs := net.Inputs()
	switch {
	case inputs == nil && future == nil:
		return nil
	case inputs == nil && net.DT < 0:
		return errors.New("option Future gives inputs, and the model has none")
	case future == nil:
		return fmt.Errorf("the model has inputs, such as %q, so it needs their values for the new steps: pass Future (--future)", net.Variables[inputs[0]].Name)
	}
	rows, err := futureRows(line, future)
	if err == nil {
		err = line.CheckFuture(future, rows, net.DT >= 0 && future.Find("dt") == nil)
	}
	for i := 0; err == nil && i < len(inputs); i++ {
		name := net.Variables[inputs[i]].Name
		if mapped := rules.Columns[name]; future.Find(mapped) != nil {
			name = mapped
		}
		err = readFutureInput(&data.Series[inputs[i]], name, line, future, rows)
	}
	if err == nil && net.DT >= 0 && (inputs == nil || future.Find("dt") != nil) {
		err = readFutureInput(&data.Series[net.DT], "dt", line, future, rows)
	}
	if err != nil {
		return fmt.Errorf("option Future: %w", err)
	}
	return nil
}

// futureRows returns the rows of future for each sequence.
func futureRows(line *timeline.Timeline, future frame.Frame) ([][]int, error) {
	var ids *frame.Column
	if line.Sequence != nil {
		ids = future.FindLike(line.Sequence.Name)
	}
	byID := map[string][]int{}
	for row := range future.Rows() {
		id := ""
		if ids != nil {
			id = ids.Text(row)
		}
		byID[id] = append(byID[id], row)
	}
	rows := make([][]int, line.Sequences())
	for sequence := range rows {
		id, whose := "", ""
		if ids != nil {
			id = line.Sequence.Text(line.FirstRow(sequence))
			whose = fmt.Sprintf(" for sequence %q", id)
		}
		rows[sequence] = byID[id]
		if len(rows[sequence]) != line.Ahead {
			return nil, fmt.Errorf("it has %d rows%s, and there are %d new steps", len(rows[sequence]), whose, line.Ahead)
		}
	}
	return rows, nil
}

func readFutureInput(series *evidence.Series, name string, line *timeline.Timeline, future frame.Frame, rows [][]int) error {
	column := future.FindLike(name)
	if column == nil {
		_, err := future.Need(name)
		return err
	}
	if series.Values == nil {
		series.Values = make([]float64, line.Steps())
	}
	for sequence := range rows {
		for k, row := range rows[sequence] {
			x, err := column.Number(row)
			if err != nil {
				return err
			}
			series.Values[line.Bounds[sequence+1]-line.Ahead+k] = x
			if name == "dt" && x <= 0 {
				return column.Fault(row, "time must increase, and dt is %v", x)
			}
		}
	}
	return nil
}

// CheckInputs refuses a missing input that some step needs.
func CheckInputs(net *network.Network, data *evidence.Data) error {
	return CheckInputsFrom(net, data, 0)
}

// CheckInputsFrom is CheckInputs for the steps from start on.
func CheckInputsFrom(net *network.Network, data *evidence.Data, start int) error {
	for node := range net.Nodes() {
		var fault error
		data.Runs(net, node, start, data.Steps(), func(family, first, end int) {
			for _, p := range net.Families[family].Continuous {
				input, series := &net.Variables[p.Variable], &data.Series[p.Variable]
				if fault != nil || !input.Input || series.Complete {
					continue
				}
				i := slices.IndexFunc(series.Values[first-p.Lag:end-p.Lag], math.IsNaN)
				if i >= 0 && p.Variable == net.DT {
					fault = &evidence.StepError{Step: first - p.Lag + i, Err: fmt.Errorf("node %q needs dt, which a first step lacks, and which after uneven times must come from a \"dt\" column of Future (--future)", net.Variables[node].Name)}
				} else if i >= 0 {
					fault = &evidence.StepError{Step: first - p.Lag + i, Err: fmt.Errorf("input %q is missing, and node %q needs it", input.Name, net.Variables[node].Name)}
				}
			}
		})
		if fault != nil {
			return fault
		}
	}
	return nil
}
