package dbnkit_test

import (
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func staticModel(t *testing.T) *dbnkit.Model {
	t.Helper()
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("coin", "fair", "bent").Once().Follows(dbnkit.Table([][]float64{{0.5, 0.5}})),
		dbnkit.Scalar("weight").Once().Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{
			{Mean: []float64{5}, Var: []float64{1}}, {Mean: []float64{6}, Var: []float64{1}}}, "coin")),
		dbnkit.Discrete("toss", "heads", "tails").Observe().Follows(dbnkit.Table([][]float64{{0.5, 0.5}, {0.9, 0.1}}, "coin")))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestStaticNodesKeepOneValueAndSurviveAFile(t *testing.T) {
	text, err := staticModel(t).MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	m, err := dbnkit.ParseModel(text)
	if err != nil {
		t.Fatal(err)
	}
	sim, err := dbnkit.Simulate(m, 5, dbnkit.Sequences(20))
	if err != nil {
		t.Fatal(err)
	}
	coins, weights := sim.Col("coin").Records(), sim.Col("weight").Float()
	for row := range coins {
		if first := row - row%5; coins[row] != coins[first] || weights[row] != weights[first] {
			t.Fatalf("row %d differs from its sequence's first", row)
		}
	}
	if weights[0] == weights[5] {
		t.Error("two sequences share a draw")
	}
}

func TestStaticNodeRefusesAMovingParent(t *testing.T) {
	_, err := dbnkit.NewModel(
		dbnkit.Discrete("a", "x", "y").Follows(dbnkit.Table(nil)),
		dbnkit.Discrete("b", "x", "y").Once().Follows(dbnkit.Table(nil, "a")))
	if err == nil || !strings.Contains(err.Error(), "its parents must be static") {
		t.Errorf("got %v", err)
	}
}
