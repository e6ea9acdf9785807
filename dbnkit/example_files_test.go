package dbnkit_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dbnkit/dbn/dbnkit"
)

func ExampleParseCSV() {
	export := "Station log\n\nStation;Day;Carried;Level\n007;12.01.2024;Y;1,5\n007;13.01.2024;No;-999\n"
	obs, err := dbnkit.ParseCSV(strings.NewReader(export), dbnkit.Missing("-999"))
	dbnkit.Check(err)
	dbnkit.Check(dbnkit.PrintCSV(os.Stdout, obs))
	// Output:
	// Station,Day,Carried,Level
	// 007,12.01.2024,Y,1.5
	// 007,13.01.2024,No,
}

func ExampleColumn() {
	m, _ := umbrellaWorld()
	obs, _ := dbnkit.ParseCSV(strings.NewReader("station,day,carried\n007,2024-01-12,Y\n007,2024-01-13,yes\n007,2024-01-16,No\n"))
	path, err := dbnkit.Decode(m, obs,
		dbnkit.Sequence("station"), dbnkit.Time("day"), dbnkit.Gaps("fill"),
		dbnkit.Column("umbrella", "carried"), dbnkit.Alias("umbrella", "Y", "yes"))
	dbnkit.Check(err)
	fmt.Println(path.Col("rain"))
	// Output: [yes yes no]
}

func ExampleStream() {
	m, obs := umbrellaWorld()
	stream, err := dbnkit.NewStream(m, dbnkit.Lag(2))
	dbnkit.Check(err)
	dbnkit.Check(stream.Absorb(obs))
	belief, err := stream.PushRow(dbnkit.Row{"umbrella": "yes"})
	dbnkit.Check(err)
	recent := dbnkit.Must(stream.Smooth()) // the last 3 steps, given all 6
	next := dbnkit.Must(stream.Predict(7))
	fmt.Printf("%.2f\n", belief["rain=yes"])
	fmt.Println(recent.Col("t"), next.Nrow())
	// Output:
	// 0.86
	// [4 5 6] 7
}

func ExampleLoadStream() {
	m, obs := umbrellaWorld()
	dir, err := os.MkdirTemp("", "stream")
	dbnkit.Check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "umbrella.state")
	stream, err := dbnkit.NewStream(m)
	dbnkit.Check(err)
	dbnkit.Check(stream.Absorb(obs))

	dbnkit.Check(stream.Save(path))
	resumed, err := dbnkit.LoadStream(path, m)
	dbnkit.Check(err)
	fmt.Println(resumed)
	// Output: a stream after 5 rows; sequences: 1
}

func ExampleCSVReader() {
	m, _ := umbrellaWorld()
	stream, err := dbnkit.NewStream(m, dbnkit.Nodes("umbrella"))
	dbnkit.Check(err)
	source := strings.NewReader("umbrella\nyes\nno\n")

	reader, writer := dbnkit.NewCSVReader(source), dbnkit.NewCSVWriter(os.Stdout)
	for {
		rows, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		dbnkit.Check(err)
		dbnkit.Check(writer.Write(dbnkit.Must(stream.Push(rows))))
	}
	// Output:
	// t,umbrella=yes,umbrella=no
	// 1,1,0
	// 2,0,1
}

func ExampleDerive() {
	export, err := dbnkit.NewFrame("quarter", []string{"2021Q1", "2020Q4", "2020Q3"}, "price", []float64{8, 2, 1})
	dbnkit.Check(err)

	byQuarter := dbnkit.Time("quarter")
	prices := dbnkit.Must(dbnkit.Sort(export, byQuarter))
	growth := dbnkit.Must(dbnkit.Derive(prices, "r", "log2(price/price[t-1])", byQuarter))
	past, recent, err := dbnkit.SplitAt(growth, "2021", byQuarter)

	dbnkit.Check(err)
	fmt.Println(past.Col("r").Float(), recent.Col("r").Float())
	// Output: [NaN 1] [2]
}
