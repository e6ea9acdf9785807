package each

import (
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Fit is what is kept of one sequence's fit.
type Fit struct {
	Member
	params, estimates Answer
}

// Fitted keeps a fit that succeeded.
func (p *Piece) Fitted(fitted learn.Result) Fit {
	params, notes := result.Estimates(fitted)
	row := frame.Frame{frame.Floats("loglik", []float64{fitted.Loglik}), frame.Strings("stop", []string{string(fitted.Stop)})}
	values, errs := params.Find("value"), params.Find("se")
	for i, name := range columnNames(params) {
		value := values.Slice(i, i+1)
		value.Name = name
		row = append(row, value)
		if errs != nil {
			se := errs.Slice(i, i+1)
			se.Name = name + ".se"
			row = append(row, se)
		}
	}
	row = append(row, frame.Strings("notes", []string{strings.Join(slices.Concat(fitted.Notes, notes), "; ")}))
	return Fit{Member{ID: p.ID, Net: fitted.Net}, p.Answer(params), p.Answer(row)}
}

// Unfitted keeps a fit that failed.
func (p *Piece) Unfitted(failure string) Fit {
	answer := p.Failed(failure, false)
	answer.Frame = frame.Frame{frame.Strings("stop", []string{"failed"})}
	return Fit{Member{ID: p.ID, Failure: failure}, p.Failed(failure, false), answer}
}

// columnNames gives each row of result.Parameters a name of its own, as short as may be.
func columnNames(params frame.Frame) []string {
	names := make([]string, params.Rows())
	for row := range names {
		node := params.Find("node").Text(row)
		name := params.Find("parameter").Text(row)
		if node != "" && !strings.Contains(name, "(") {
			name = node + " " + name
		}
		if role := params.Find("distribution").Text(row); node != "" && role != "cpd" {
			name = role + " " + name
		}
		if given := params.Find("parents").Text(row); given != "" {
			name += " | " + given
		}
		if slices.Contains([]string{"loglik", "stop", "notes", "error"}, name) {
			name = "parameter " + name
		}
		names[row] = name
	}
	return names
}

// Gather returns the fits' models, the list of their parameters, and a table with a row for each sequence.
// That leaves out the numbers that no fit has moved from those of start.
func Gather(fits []Fit, start *network.Network) (models *Models, params, estimates frame.Frame, err error) {
	var members []Member
	var lists, rows []Answer
	for _, fit := range fits {
		members = append(members, fit.Member)
		lists = append(lists, fit.params)
		rows = append(rows, fit.estimates)
	}
	models, err = New(members)
	if err != nil {
		return nil, nil, nil, err
	}
	estimates = Stack(rows)
	declared := result.Parameters(start)
	unmoved := map[string]bool{}
	for i, name := range columnNames(declared) {
		value := declared.Find("value").Floats[i].Value
		moved := func(cell frame.Cell[float64]) bool { return !cell.NA && cell.Value != value }
		if column := estimates.Find(name); column != nil && !slices.ContainsFunc(column.Floats, moved) {
			unmoved[name] = true
			unmoved[name+".se"] = true
		}
	}
	estimates = slices.DeleteFunc(estimates, func(c frame.Column) bool { return unmoved[c.Name] })
	if estimates.Find("error") == nil {
		estimates = append(estimates, frame.NewStrings("error", len(fits)))
	}
	return models, Stack(lists), estimates, nil
}
