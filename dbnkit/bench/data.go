package main

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"
)

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// numbered returns n names, counted from 0.
func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

// matrix fills a matrix row by row.
func matrix(rows, columns int, entry func(i, j int) float64) [][]float64 {
	m := make([][]float64, rows)
	for i := range m {
		m[i] = make([]float64, columns)
		for j := range m[i] {
			m[i][j] = entry(i, j)
		}
	}
	return m
}

// stochastic is matrix with each row scaled to sum to 1.
func stochastic(rows, columns int, weight func(i, j int) float64) [][]float64 {
	m := matrix(rows, columns, weight)
	for _, row := range m {
		floats.Scale(1/floats.Sum(row), row)
	}
	return m
}

// rowsOf returns columns of a frame as a peer's array.
func rowsOf(df dataframe.DataFrame, names ...string) [][]float64 {
	columns := make([][]float64, len(names))
	for j, name := range names {
		columns[j] = df.Col(name).Float()
	}
	return matrix(df.Nrow(), len(names), func(i, j int) float64 { return columns[j][i] })
}

// thinned returns the column without a share of its cells, and their rows, since JSON has no NaN.
func thinned(column series.Series, share float64, rng *rand.Rand) (series.Series, []int) {
	values, holes := column.Float(), []int{}
	for row := range values {
		if rng.Float64() < share {
			values[row], holes = math.NaN(), append(holes, row)
		}
	}
	return series.New(values, series.Float, column.Name), holes
}
