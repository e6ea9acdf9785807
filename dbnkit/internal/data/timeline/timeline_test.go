package timeline

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/base/packed"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// table reads rows that are set apart by " / ".
func table(t testing.TB, text string) frame.Frame {
	f, err := frame.ReadCSV(strings.NewReader(strings.ReplaceAll(text, " / ", "\n")), frame.Dialect{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func stepOf(text string) Rules {
	step, _ := ParseStep(text)
	return Rules{Step: step}
}

// describe gives the row of each step, each step's dt, and the next two times of each sequence.
func describe(line *Timeline, err error) string {
	if err != nil {
		return err.Error()
	}
	var rows, next []string
	for step := range line.Steps() {
		rows = append(rows, fmt.Sprint(line.Row(step)))
	}
	longer, _ := line.Extend(2)
	for times, i := longer.FutureTimes(), 0; i < times.Len(); i++ {
		next = append(next, times.Text(i))
	}
	return fmt.Sprintf("bounds %v rows %v dt %.10v next %s.", line.Bounds, rows, line.Elapsed(), strings.Join(next, "|"))
}

func TestTimelines(t *testing.T) {
	fill, ignore := Rules{Gaps: Fill}, Rules{Gaps: Ignore}
	together := Rules{Irregular: true, Simultaneous: true}
	for _, c := range []struct {
		text  string
		rules Rules
		want  string
	}{
		{"y / 5 / 6", Rules{}, "bounds [0 2] rows [0 1] dt [NaN 1] next 3|4."},
		{"sequence / b / a / b / c", Rules{}, "bounds [0 2 3 4] rows [0 2 1 3] dt [NaN 1 NaN NaN] next 3|4|2|3|2|3."},
		{"sequence / 2 / 2 / 1", Rules{}, "bounds [0 2 3] rows [0 1 2]"},
		{"sequence / 007 / 7", Rules{}, "bounds [0 1 2]"},
		{"id / 1.5 / 2.5 / 1.5", Rules{Sequence: "ID"}, "bounds [0 2 3] rows [0 2 1]"},
		{"Sequence / a / b", Rules{}, "bounds [0 1 2]"},
		{"Sequence,SEQUENCE / a,a", Rules{}, "differ only in letter case"},
		{"sequence,y / a,1 / ,2", Rules{}, `column "sequence", row 2: the sequence is missing`},
		{"y / 1", Rules{Sequence: "id"}, `option Sequence: the data has no column "id"`},
		{"t / 1", Rules{Sequence: "t"}, "both the sequence and the time"},
		{"y", Rules{}, "no rows"},

		{"T / 20 / 7", Rules{}, "next 3|4."},
		{"t / 9 / 2", Rules{Taken: func(string) bool { return true }}, "next 3|4."},
		{"t / 10 / 20 / 30", Rules{}, "dt [NaN 10 10] next 40|50."},
		{"t / 0.1 / 0.2 / 0.3", Rules{}, "next 0.4|0.5."},
		{"t / 1700000000000000001 / 1700000000000000002", Rules{}, "next 1700000000000000003|1700000000000000004."},
		{"t / 1", Rules{}, "next |."},
		{"sequence,t / a,1 / b,5 / a,2 / b,7", Rules{Irregular: true}, "dt [NaN 1 NaN 2] next 3|4|9|11."},
		{"sequence,t / a,1 / b,5 / a,2 / b,7", Rules{}, "row 4: time is uneven: 7 follows 5 in row 2, which is not the spacing of the other sequences"},
		{"sequence,t / a,1 / b,5 / a,2 / b,7", fill, "rows [0 2 1 -1 3]"},
		{"sequence,t / a,2024-01-01 / a,2024-01-02 / b,2024-01-01 / b,2024-01-08", Rules{}, "other sequences"},
		{"sequence,y / a,1 / NA,2 / b,3 / NA,4", Rules{}, `row 2: the sequence is missing; if "NA" is a true id`},
		{"sequence,y / EU,1 / NA,2", Rules{Literal: []string{"NA"}}, "bounds [0 1 2]"},
		{"id / 1.1 / 1.10", Rules{Sequence: "id"}, "bounds [0 1 2]"},
		{"sequence,t / a,1 / a,3 / b,8", Rules{}, "next 5|7|10|12."},
		{"t / 1 / 2 / 2", Rules{}, "row 3: time repeats: 2 follows 2 in row 2; if the rows belong to several sequences"},
		{"t / 3 / 2 / 1", ignore, "row 2: time runs backwards"},
		{"t / 3 / 2 / 1", fill, "row 2: time runs backwards"},
		{"t / 1 / 2 / 4", Rules{}, "row 3: time is uneven"},
		{"t,y / 1,1 / ,2", Rules{}, "row 2: the time is missing"},
		{"t,y / 1.5,1 / NA,2", Rules{}, "row 2: the time is missing"},
		{"t,y / 2024-01-01,1 / ,2", Rules{}, "row 2: the time is missing"},
		{"t / 1 / 2 / 4", ignore, "rows [0 1 2] dt [NaN 1 1] next |."},
		{"t / 2 / 4 / 10", fill, "rows [0 1 -1 -1 2] dt [NaN 2 2 2 2] next 12|14."},
		{"t / 0 / 2 / 5", fill, "row 3: the gap before 5 is no whole multiple"},
		{"t / 0 / 1 / 99999999999", fill, "the limit is"},
		{"t / 1 / 2 / 4.5", Rules{Irregular: true}, "rows [0 1 2] dt [NaN 1 2.5] next |."},
		{"y / 1", fill, "needs a time column"},
		{"t / 4 / 8", Rules{Gaps: Fill, Settled: Settled{Step: 2, Clock: "numbers"}}, "rows [0 -1 1]"},
		{"t / 4 / 5", Rules{Gaps: Fill, Settled: Settled{Step: 4, Clock: "numbers"}}, "no whole multiple"},

		{"t / 2024-02-27 / 2024-02-28", Rules{}, "dt [NaN 1] next 2024-02-29|2024-03-01."},
		{"t / 2024-01-01 / 2024-02-01 / 2024-03-01", Rules{}, "dt [NaN 31 29] next 2024-04-01|2024-05-01."},
		{"t / 2023-12-31 / 2024-01-31 / 2024-02-29", Rules{}, "next 2024-03-31|2024-04-30."},
		{"t / 2024-01 / 2024-02 / 2024-04", fill, "rows [0 1 -1 2] dt [NaN 31 29 31] next 2024-05|2024-06."},
		{"t / 2024-01-05 / 2024-01-08 / 2024-01-09", Rules{Irregular: true}, "dt [NaN 3 1]"},
		{"t / 20240130 / 20240131 / 20240201", fill, "rows [0 1 2] dt [NaN 1 1] next 20240202|20240203."},
		{"t / 202311 / 202312 / 202401", Rules{}, "next 202402|202403."},
		{"t / 200011 / 200012", Rules{}, "next 200013|200014."},
		{"t / 2024-01-01 23:00 / 2024-01-02 / 2024-01-02 01:00", Rules{}, "dt [NaN 3600 3600] next 2024-01-02 02:00|"},
		{"t / 2024-01-01T00:00:00.5Z / 2024-01-01T00:00:01Z", Rules{}, "dt [NaN 0.5] next 2024-01-01T00:00:01.5Z|"},
		{"t / 2024-03-31T01:00:00+01:00 / 2024-03-31T03:00:00+02:00 / 2024-03-31T04:00:00+02:00", Rules{}, "dt [NaN 3600 3600]"},
		{"t / 2024-03-30T12:00:00+01:00 / 2024-03-31T12:00:00+02:00 / 2024-04-01T12:00:00+02:00", Rules{}, "dt [NaN 82800 86400] next 2024-04-02T12:00:00+02:00|"},
		{"t / 09:58 / 09:59", Rules{}, "dt [NaN 60] next 10:00|10:01."},
		{"t / 2024年1月31日 / 2024年2月1日", Rules{}, "next 2024年2月2日|"},
		{"t / 31 Jan 2024 / 1 Feb 2024", Rules{}, "next 2 Feb 2024|"},
		{"t / 01.02.2024 / 02.02.2024", Rules{}, "next 03.02.2024|"},
		{"t / 12/01/2024 / 13/01/2024", Rules{}, "next 14/01/2024|"},
		{"t / 1/12/24 / 1/13/24", Rules{}, "next 1/14/24|"},
		{"t / 1/31/2024 11:00 PM / 2/1/2024 12:00 AM", Rules{}, "next 2/1/2024 1:00 AM|"},
		{"t / 01/01/2024 / 01/02/2024", Rules{}, `row 2: "01/02/2024" may have the day or the month first, and no row settles which; Dates(`},
		{"t / 01/01/2024 / 01/02/2024", Rules{Settled: Settled{Dates: DayFirst}}, "dt [NaN 31]"},
		{"t / 01/01/2024 / 01/02/2024", Rules{Settled: Settled{Dates: MonthFirst}}, "dt [NaN 1]"},
		{"t / 01/12/2024 / 01/13/2024", Rules{Settled: Settled{Dates: DayFirst}}, "row 2: \"01/13/2024\" is not a day-first date"},
		{"t / 2023-02-27 / 2023-02-28 / 2023-02-29", Rules{}, `row 3: "2023-02-29" is not a time`},
		{"t / monday / tuesday", Rules{}, `row 1: "monday" is not a time`},

		{"t / 2024-03-01T00:00:00+01:00 / 2024-04-01T00:00:00+02:00", Rules{}, "dt [NaN 2674800] next 2024-05-01T00:00:00+02:00|"},

		{"t / 2020Q3 / 2020Q4", Rules{}, "dt [NaN 92] next 2021Q1|2021Q2."},
		{"t / 2020 Q1 / 2020 Q2 / 2020 Q4", fill, "rows [0 1 -1 2] dt [NaN 91 91 92] next 2021 Q1|"},
		{"t / Q3/2020 / Q4/2020", Rules{}, "next Q1/2021|"},
		{"t / 2020/Q3 / 2020/Q4", Rules{}, "next 2021/Q1|"},
		{"t / 3Q2020 / 4Q2020", Rules{}, "next 1Q2021|"},
		{"t / 2020-w52 / 2020-w53", Rules{}, "next 2021-w01|"},
		{"t / Q3 2020 / Q4 2020", Rules{}, "next Q1 2021|"},
		{"t / 2020Q4 / 2020Q5", Rules{}, `row 2: "2020Q5" is not a time`},
		{"t / 2020-W51 / 2020-W52", Rules{}, "dt [NaN 7] next 2020-W53|2021-W01."},
		{"t / 2019-W52 / 2020-W01", Rules{}, "dt [NaN 7] next 2020-W02|"},
		{"t / 2020-W52 / 2021-W01 / 2021-W02", Rules{}, "time is uneven"},
		{"t / 2021-W05 / 2021-W09", Rules{}, "next 2021-W13|"},
		{"t / 2021-W52 / 2021-W53", Rules{}, `row 2: "2021-W53" is not a time`},
		{"t / 2020M11 / 2020M12", Rules{}, "next 2021M01|2021M02."},
		{"t / 2020M9 / 2020M10", Rules{}, "next 2020M11|"},
		{"t / Nov-68 / Dec-68 / Jan-69", Rules{}, "next Feb-69|Mar-69."},
		{"t / Dec-99 / Jan-00", Rules{}, "next Feb-00|"},
		{"when / Mar-20 / Feb-20", Rules{}, "time runs backwards"},

		{"t / 2024-05-01 00:00:12 / 2024-05-01 00:59:51 / 2024-05-01 03:00:31", stepOf("1h"), "rows [0 1 -1 2] dt [NaN 3600 3600 3600] next 2024-05-01 04:00:00|"},
		{"t / 2024-05-01 00:00:12 / 2024-05-01 00:10:00", stepOf("1h"), "time repeats: 2024-05-01 00:10:00 follows 2024-05-01 00:00:12 in row 1, once both are rounded"},
		{"t / 2024-03-31T00:00:09+01:00 / 2024-04-01T00:00:02+02:00", stepOf("1d"), "rows [0 1] dt [NaN 82800] next 2024-04-02T00:00:00+02:00|"},
		{"t / 2024-01-01 / 2024-02-01", stepOf("1d"), "bounds [0 32]"},
		{"t / 0.11 / 0.19 / 0.42", stepOf("0.1"), "rows [0 1 -1 2] dt [NaN 0.1 0.1 0.1] next 0.5|0.6."},
		{"t / 1 / 2", stepOf("0.5"), "rows [0 -1 1] dt [NaN 0.5 0.5] next 2.5|3."},
		{"t / 1700000003 / 1700000098", stepOf("100"), "next 1700000200|"},
		{"t / 2024-05-01 00:29:58 / 2024-05-01 01:30:02 / 2024-05-01 03:29:59", stepOf("1h"), "rows [0 1 -1 2] dt [NaN 3600 3600 3600] next 2024-05-01 04:30:00|"},
		{"t / 2024-05-01 12:00:01 / 2024-05-02 11:59:58", stepOf("1d"), "rows [0 1] dt [NaN 86400] next 2024-05-03 12:00:00|"},
		{"t / 29 / 91 / 149", stepOf("60"), "rows [0 1 2] dt [NaN 60 60] next 210|270."},
		{"t / 12 / 38", stepOf("25"), "rows [0 1] dt [NaN 25] next 62.5|87.5."},
		{"t / 7", stepOf("5"), "next 10|15."},
		{"t / 1 / 2", stepOf("1h"), "holds numbers"},
		{"t / 2024-01-01", stepOf("1"), "needs a unit"},
		{"t / 0 / 1 / 1 / 3", together, "dt [NaN 1 0 2] next |."},
		{"t / 1 / 1", together, "dt [NaN 0] next |."},
		{"t / 1 / 1 / 0", together, "runs backwards"},
		{"t / 0 / 1 / 1", Rules{Irregular: true}, "Simultaneous (--simultaneous)"},
		{"t / 0 / 1 / 1", Rules{Simultaneous: true}, "needs a model that uses dt"},

		{"day / 2024-01-01 / 2024-01-02", Rules{}, "next 3|4."},
		{"day / 2024-01-02 / 2024-01-01", Rules{}, "time runs backwards"},
		{"day / 2024-01-01 / 2024-01-01", Rules{}, "Sequence (--sequence); if this column is the time, name it with Time (--time), after Sort (dbnkit sort) if the newest row is first; if it does not matter, Ignore"},
		{"day / 1/1/2024 / 1/2/2024 / 1/20/2024", Rules{}, "time is uneven"},
		{"day / 2024-01-02 / 2024-01-01", Rules{Used: func(string) bool { return true }}, "next 3|4."},
		{"t,day / 1,2024-01-02 / 2,2024-01-01", Rules{}, "next 3|4."},
		{"lap / 01:30 / 01:10", Rules{}, "next 3|4."},
	} {
		if got := describe(New(table(t, c.text), c.rules)); !strings.Contains(got, c.want) {
			t.Errorf("%s with %+v:\n got %s\nwant %s", c.text, c.rules, got, c.want)
		}
	}
}

func TestSettledCarriesOver(t *testing.T) {
	for text, want := range map[string]Settled{
		"t / 01/01/2024":              {},
		"t / 01/12/2024 / 01/14/2024": {Dates: MonthFirst, Step: 2 * 24 * 3600e9, Clock: "elapsed time"},
	} {
		if line, err := New(table(t, text), Rules{Gaps: Fill}); err != nil || line.Settled() != want {
			t.Errorf("%s: got %+v, %v", text, line.Settled(), err)
		}
	}
}

// inPieces pushes a table one row at a time, and returns each step's dt.
func inPieces(t *testing.T, text string, rules Rules) (dt []float64, err error) {
	header, rows, _ := strings.Cut(text, " / ")
	records := map[string][]byte{}
	find := func(id string) (trail Trail) {
		if records[id] != nil {
			trail = ReadTrail(&packed.Reader{Bytes: records[id]})
		}
		return trail
	}
	var piece Piece
	for row := range strings.SplitSeq(rows, " / ") {
		if err := piece.Continue(table(t, header+" / "+row), rules, find); err != nil {
			return nil, err
		}
		records[piece.IDs[0]] = piece.AppendTrail(nil, 0, TrailRows)
		rules.Settled = piece.Settled()
		dt = append(dt, piece.DT...)
	}
	return dt, nil
}

func TestStreamsReadTimesAsFramesDo(t *testing.T) {
	for _, text := range []string{
		"sequence,t / a,1 / a,2 / b,1 / b,3",
		"sequence,t / a,1 / a,3 / b,2 / b,4 / c,0.5 / c,2.5",
		"sequence,t / a,2024-01-01 / a,2024-02-01 / b,2024-02-01 / b,2024-03-01",
		"sequence,t / a,2024-01-01 / a,2024-02-01 / b,2024-02-01 / b,2024-03-03",
		"sequence,t / a,2024-01-01 / a,2024-01-02 / b,2024-02-01 / b,2024-03-01",
		"sequence,t / a,2020Q1 / a,2020Q2 / b,2020Q1 / b,2020Q3",
		"sequence,t / a,1 / NA,2",
		"t / 202311 / 202312 / 202401 / 202402 / 202403 / 202404 / 202405",
		"t / 2020-W52 / 2020-W53 / 2021-W01 / 2021-W02 / 2021-W03",
		"t / 2024-03-30T00:00:00+01:00 / 2024-03-31T00:00:00+01:00 / 2024-04-01T00:00:00+02:00 / 2024-04-02T00:00:00+02:00",
		"t / 2024-05-01 00:00:12 / 2024-05-01 02:00:09 / 2024-05-01 02:59:31",
		"t / 2024-05-01 00:29:58 / 2024-05-01 01:30:02 / 2024-05-01 02:29:59 / 2024-05-01 04:30:01",
		"t / 0 / 1 / 1 / 1 / 1 / 4",
	} {
		rounded := stepOf("1h")
		rounded.Irregular = true
		for _, rules := range []Rules{{}, {Irregular: true}, {Irregular: true, Simultaneous: true}, rounded} {
			if rules.Step.given() && strings.Contains(text, "202311") {
				continue // whole numbers are months only once they span years
			}
			whole, err := New(table(t, text), rules)
			dt, streamErr := inPieces(t, text, rules)
			if (err == nil) != (streamErr == nil) {
				t.Errorf("%s with %+v: the frame gives %v, and the stream %v", text, rules, err, streamErr)
			} else if err == nil && rules.Irregular && !strings.Contains(text, "202311") && fmt.Sprint(dt) != fmt.Sprint(whole.Elapsed()) {
				t.Errorf("%s with %+v: dt is %v, and in the stream %v", text, rules, whole.Elapsed(), dt)
			}
		}
	}
}

func TestPlaces(t *testing.T) {
	f := table(t, "sequence,t / a,1 / b,1 / a,2 / a,4")
	f[0].Numbering = func(row int) int { return 100 + row }
	line, _ := New(f, Rules{Gaps: Fill})
	line, _ = line.Extend(1)
	for step, want := range []string{"row 101", "row 103", "the gap after row 103", "row 104", "future step 1"} {
		if got := line.Place(step); got != `sequence "a", `+want {
			t.Errorf("step %d is %s", step, got)
		}
	}
}

// The fast paths see every row, in every piece.
func TestOneBadTimeAmongMany(t *testing.T) {
	const rows = 3 * pieceRows
	for _, bad := range []int{1, pieceRows, pieceRows + 1, rows - 1} {
		f := frame.Frame{frame.NewInts("sequence", rows), frame.NewInts("t", rows)}
		for row := range rows {
			f[0].Ints[row].Value, f[1].Ints[row].Value = row/1000, row%1000
		}
		f[1].Ints[bad].Value--
		if _, err := New(f, Rules{}); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("row %d: time repeats", bad+1)) {
			t.Errorf("row %d: got %v", bad+1, err)
		}
	}
}

func TestFastDatesAgreeWithPackageTime(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, layouts := range layoutsByShape() {
		for _, layout := range layouts {
			reader := dateReader{dateLayout: layout, withSeconds: strings.Contains(layout.layout, ":05")}
			when := time.Date(2023, 12, 20, 0, 0, 0, 0, time.UTC)
			for range 100 {
				when = when.Add(time.Duration(rng.Int64N(40e12)).Round([]time.Duration{1, 1e6, 1e9}[rng.IntN(3)]))
				text := []byte(when.In(time.FixedZone("CET", 3600*rng.IntN(5)/4*rng.IntN(2))).Format(layout.layout))
				if rng.IntN(4) == 0 {
					text[rng.IntN(len(text))] = "0369:. x"[rng.IntN(8)]
				}
				got, ok := reader.read(string(text))
				want, err := layout.parse(string(text))
				if ok != (err == nil) || ok && !want.Equal(time.Unix(got.wall-int64(got.offset), int64(got.nanos))) {
					t.Fatalf("%q as %q: got %v, %v; want %v, %v", text, layout.layout, got, ok, want, err)
				}
			}
		}
	}
}

func BenchmarkNew(b *testing.B) {
	const rows = 1e6
	column := func(name string, cell func(row int) string) frame.Column {
		var text strings.Builder
		for row := range int(rows) {
			text.WriteString("\n" + cell(row))
		}
		return table(b, name+text.String())[0]
	}
	at := func(layout string, seconds int) func(int) string {
		return func(row int) string { return time.Unix(int64(row*seconds), 0).UTC().Format(layout) }
	}
	for name, columns := range map[string]map[string]func(int) string{
		"count":       {"t": func(row int) string { return fmt.Sprint(row) }},
		"floats":      {"t": func(row int) string { return fmt.Sprint(float64(row) / 4) }},
		"days":        {"t": at(time.DateOnly, secondsADay)},
		"stamps":      {"t": at(time.RFC3339, 60)},
		"slashes":     {"sequence": func(row int) string { return fmt.Sprint(row / 1000) }, "t": func(row int) string { return at("1/2/2006", secondsADay)(row % 1000) }},
		"short":       {"sequence": func(row int) string { return fmt.Sprint(row / 5) }, "t": func(row int) string { return fmt.Sprint(row % 5) }},
		"named":       {"sequence": func(row int) string { return fmt.Sprint("unit", row/20*7919%100003) }},
		"interleaved": {"sequence": func(row int) string { return fmt.Sprint("unit", row%50) }},
	} {
		b.Run(name, func(b *testing.B) {
			var f frame.Frame
			for name, cell := range columns {
				f = append(f, column(name, cell))
			}
			for b.Loop() {
				if _, err := New(f, Rules{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
