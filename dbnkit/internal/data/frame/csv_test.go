package frame

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/simplifiedchinese"
)

// show writes each column as name:kind[cells].
func show(f Frame) string {
	var columns []string
	for i := range f {
		var cells []string
		for row := range f.Rows() {
			cells = append(cells, f[i].Text(row))
		}
		columns = append(columns, fmt.Sprintf("%s:%s[%s]", f[i].Name, f[i].Kind, strings.Join(cells, "|")))
	}
	return strings.Join(columns, " ")
}

func records(f Frame) (rows [][]string) {
	for row := range f.Rows() {
		var cells []string
		for i := range f {
			cells = append(cells, f[i].Text(row))
		}
		rows = append(rows, cells)
	}
	return rows
}

func inPieces(source io.Reader, dialect Dialect) (rows [][]string, err error) {
	for r := NewReader(source, dialect); ; {
		f, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, records(f)...)
	}
}

func write(f Frame) string {
	var text strings.Builder
	_ = errors.Join(WriteHeader(&text, f), new(RowWriter).Write(&text, f)) // a Builder cannot fail
	return text.String()
}

var tables = []struct {
	name, text string
	dialect    Dialect
	want       string // the frame, or "!" and part of the error
}{
	{"types", "a,b,c\n1,1.5,x\n-2,3,y\n", Dialect{}, "a:int[1|-2] b:float[1.5|3] c:string[x|y]"},
	{"ids", "id,long\n007,12345678901234567890123\n7,1\n", Dialect{}, "id:string[007|7] long:string[12345678901234567890123|1]"},
	{"nanoseconds", "t\n1700000000000000001\n", Dialect{}, "t:int[1700000000000000001]"},
	{"sequence ids", "sequence,x\n1.1,1.10\n1.10,2\n", Dialect{}, "sequence:string[1.1|1.10] x:float[1.1|2]"},
	{"named sequence", "id\n1\nNA\n", Dialect{Sequence: "id"}, "id:string[1|NA]"},
	{"as text", "a\n1.50\n", Dialect{AsText: []string{"a"}}, "a:string[1.50]"},
	{"as text, misspelt", "abc\n1\n", Dialect{AsText: []string{"abd"}}, `!did you mean "abc"`},
	{"missing keeps its spelling", "a,b\n1,1.5\nN/A,None\n,null\n", Dialect{}, "a:int[1|N/A|] b:float[1.5|None|null]"},
	{"own missing", "a,b,c\n-999,-999,-999\n1,1.5,x\n", Dialect{Missing: []string{"-999"}}, "a:int[|1] b:float[|1.5] c:string[|x]"},
	{"own missing, by value", "a,b,c\n-999,-999.00,9\n1,1.5,2\n", Dialect{Missing: []string{"-999.0", "09"}}, "a:int[|1] b:float[|1.5] c:int[9|2]"},
	{"own missing, with a decimal comma", "a;b\n1;-999,0\n2;1,5\n", Dialect{Missing: []string{"-999"}}, "a:int[1|2] b:float[|1.5]"},
	{"number forms", "a\n+1\n.5\n5.\n1e3\n−2\n-0\n", Dialect{}, "a:float[1|0.5|5|1000|-2|-0]"},
	{"wide digits", "a\n１９．５\n2\n", Dialect{}, "a:float[19.5|2]"},
	{"not numbers", "a,b,c,d\n0x10,1_0,inf,1e999\n", Dialect{}, "a:string[0x10] b:string[1_0] c:string[inf] d:string[1e999]"},
	{"quotes", "a,b\n\"x,\"\"y\"\"\",\"two\nlines\"\n5\" disk, \"z\" \n", Dialect{}, "a:string[x,\"y\"|5\" disk] b:string[two\nlines|z]"},
	{"semicolons in text", "name,tags\nx,a;b\ny,c;d\n", Dialect{}, "name:string[x|y] tags:string[a;b|c;d]"},
	{"index column", ",a\nr1,yes\nr2,no\n", Dialect{}, "column 1:string[r1|r2] a:string[yes|no]"},
	{"numeric names", "0,1\n5,6\n", Dialect{}, "0:int[5] 1:int[6]"},
	{"sparse rows", "a,b,c\nx,,\n,y,\n,,z\n", Dialect{}, "a:string[x||] b:string[|y|] c:string[||z]"},
	{"title with a comma", "Report, January\na;b\n1,5;2\n", Dialect{}, "a:float[1.5] b:int[2]"},
	{"title above sparse rows", "Pump 4, January\na,b,c\n1,2,\n3,,4\n5,,6\n7,8,9\n", Dialect{}, "a:int[1|3|5|7] b:int[2|||8] c:int[|4|6|9]"},
	{"wide title", "Report, January, 2024\na,b\n1,2\n3,4\n", Dialect{}, "a:int[1|3] b:int[2|4]"},
	{"key and value lines", "Source:,lab\nDay:,3\n\na,b,c\n1,2,3\n4,5,6\n", Dialect{}, "a:int[1|4] b:int[2|5] c:int[3|6]"},
	{"header line", "x,y\n\na,b\n1,2\n", Dialect{HeaderLine: 3}, "a:int[1] b:int[2]"},
	{"header line past the end", "a\n1\n", Dialect{HeaderLine: 9}, "!no header"},
	{"given separator", "a;b,c\n1;2,3\n", Dialect{Separator: ','}, "a;b:string[1;2] c:int[3]"},

	{"decimal comma in one column", "level\n1,5\n2\n", Dialect{}, "level:float[1.5|2]"},
	{"quoted decimal comma", "a,b\n\"1,5\",2\n", Dialect{}, "a:float[1.5] b:int[2]"},
	{"thousands", "a;b;c\n1.234,5;1\u00a0234,5;12\n", Dialect{}, "a:float[1234.5] b:float[1234.5] c:int[12]"},
	{"thousands commas", "a,b\n\"1,234.5\",\"2,000\"\n", Dialect{}, "a:float[1234.5] b:float[2000]"},
	{"three decimals", "a;b\n1,234;x\n", Dialect{}, "a:float[1.234] b:string[x]"},
	{"settled by another column", "a\tb\n1,234\t0,5\n", Dialect{}, "a:float[1.234] b:float[0.5]"},
	{"doubtful comma stays text", "a\tb\n1,234\t5\n", Dialect{}, "a:string[1,234] b:int[5]"},
	{"doubtful comma, settled", "a\tb\n1,234\t5\n", Dialect{Decimal: '.'}, "a:float[1234] b:int[5]"},
	{"doubtful point", "a;b\n1.234;0,5\n", Dialect{}, "!Decimal"},
	{"doubtful point, settled", "a;b\n1.234;0,5\n", Dialect{Decimal: ','}, "a:float[1234] b:float[0.5]"},

	{"bare separators are a step", "a,b\n1,2\n,\n3,4\n", Dialect{}, "a:int[1||3] b:int[2||4]"},
	{"bare separators, skipped", "a,b\n1,2\n,\n3,4\n", Dialect{EmptyRows: SkipEmpty}, "a:int[1|3] b:int[2|4]"},
	{"bare separators beside times", "t,b\n1,2\n,\n2,4\n,\n", Dialect{}, "t:int[1|2] b:int[2|4]"},
	{"bare separators beside dates", "day,b\n2024-01-01,2\n,\n", Dialect{}, "day:string[2024-01-01] b:int[2]"},
	{"blank line in one column", "a\n1\n\n2\n", Dialect{}, "!row 2: the line is blank"},
	{"blank line as missing", "a\r\n1\r\n\r\n2\r\n\r\n", Dialect{EmptyRows: MissingEmpty}, "a:int[1||2|]"},
	{"blank line skipped", "a\n1\n\n2\n", Dialect{EmptyRows: SkipEmpty}, "a:int[1|2]"},
	{"blank lines at the end", "a\n1\n2 \n\n \n", Dialect{}, "a:int[1|2]"},
	{"empty quotes in one column", "a\n1\n\"\"\n2\n", Dialect{}, "a:int[1||2]"},
	{"remarks above one column", "# made today\na\n1\n", Dialect{}, "a:int[1]"},

	{"bare separators at the end", "a,b\n1,\n,\n3,\n,\r\n \"\",\"\"\n,", Dialect{}, "a:int[1||3] b:int[||]"},
	{"bare separators at the end, as steps", "a,b\n1,2\n,\n", Dialect{EmptyRows: MissingEmpty}, "a:int[1|] b:int[2|]"},
	{"a last cell that ends a line", "a,b\n\"x\n\",\"\"\n", Dialect{}, "a:string[x] b:int[]"},
	{"empty quotes end one column", "a\n1\n\"\"\n", Dialect{}, "a:int[1|]"},
	{"sep above one column", "sep=;\ny\n1,5\n2\n", Dialect{}, "y:float[1.5|2]"},
	{"sep settles the separator", "sep=,\r\na;b;c,d\r\n1;2;3,4\r\n", Dialect{}, "a;b;c:string[1;2;3] d:int[4]"},
	{"write.table", "\"t\" \"y\"\n\"1\" 5 \"a b\"\n\"2\" 6 NA\n", Dialect{}, "column 1:int[1|2] t:int[5|6] y:string[a b|NA]"},
	{"write.table, one column", "\"y\"\n\"1\" 0.5\n\"2\" 7\n", Dialect{}, "column 1:int[1|2] y:float[0.5|7]"},
	{"write.table with commas", "\"a\",\"b\"\n\"x\",2,3\n\"y\",5,6\n", Dialect{}, "column 1:string[x|y] a:int[2|5] b:int[3|6]"},
	{"write.table without quotes", "a\tb\n1\t2\t3\n2\t5\t6\n", Dialect{}, "column 1:int[1|2] a:int[2|5] b:int[3|6]"},
	{"decimal commas are no row names", "t,y\n1,2,5\n2,3,5\n", Dialect{}, "!row 1: it has 3 cells"},
	{"a quoted title is no short header", "\"Log\"\n\"a\",\"b\"\n\"1\",\"2\"\n", Dialect{}, "a:int[1] b:int[2]"},
	{"a separator ends each row", "a;b\n1;2;\n2;3;\n", Dialect{}, "a:int[1|2] b:int[2|3]"},
	{"codes", "id,x\n1.1,1.10\n\"1.10\",1.2\nN/A,2\n", Dialect{}, "id:string[1.1|1.10|] x:float[1.1|1.2|2]"},
	{"numbers with spare zeros", "a,b\n2.0,1.5\n2.00,1.50\n2,-1\n", Dialect{}, "a:float[2|2|2] b:float[1.5|1.5|-1]"},
	{"gbk", "\xcc\xec\n\xd3\xea\n", Dialect{Encoding: simplifiedchinese.GBK}, "天:string[雨]"},
	{"latin-1 is not gbk", "a,b\n1,x\n2,caf\xe9\n", Dialect{Encoding: simplifiedchinese.GBK}, `!column "b", row 2: the cell is not text in the given Encoding`},
	{"a byte-order mark overrules", "\ufeff天\n雨\n", Dialect{Encoding: simplifiedchinese.GBK}, "天:string[雨]"},

	{"empty", "", Dialect{}, "!empty"},
	{"header alone", "a,b\n", Dialect{}, "a:int[] b:int[]"},
	{"twin names", "a,a\n1,2\n", Dialect{}, `!two columns named "a"`},
	{"short row", "a,b\n1,2\n3,4\n5", Dialect{}, "!row 3: it has 1 cells"},
	{"long rows", "a,b\n1,2,3\n4,5,6\n", Dialect{}, "!row 1: it has 3 cells"},
	{"open quote", "a,b\n1,2\n3,\"x\n4,y\n", Dialect{}, "!row 2: a quotation mark"},
	{"stray quotes", "a,b\n1,2\n3,\"x\n4,\"y\n", Dialect{}, "!row 2: a quotation mark"},
	{"latin-1", "a,b\n1,x\n2,caf\xe9\n", Dialect{}, `!column "b", row 2: the cell is not UTF-8`},
	{"workbook", "PK\x03\x04\x00\x00\n\x00\n", Dialect{}, "!not UTF-8"},
	{"units", "a,b\n,-\nx,1\n", Dialect{}, "!a row of units"},
	{"no units, by an option", "a\n-\n1\n", Dialect{Missing: []string{"-"}}, "a:int[|1]"},
	{"no units, by another dash", "a\n-\n1\n-\n", Dialect{}, "a:int[-|1|-]"},
	{"totals", "day,x\nmon,1\ntue,2.5\nTotal,3.5\n", Dialect{}, "!row 3 holds the totals"},
	{"a label that is no total", "eclipse,x\nnone,1\npartial,2\ntotal,7\n", Dialect{}, "eclipse:string[none|partial|total] x:int[1|2|7]"},
	{"too wide", strings.Repeat("a,", MaxColumns) + "a\n", Dialect{}, "!limit"},
}

func TestTables(t *testing.T) {
	for _, c := range tables {
		t.Run(c.name, func(t *testing.T) {
			f, err := ReadCSV(strings.NewReader(c.text), c.dialect)
			rows, piecesErr := inPieces(strings.NewReader(c.text), c.dialect)
			if part, refused := strings.CutPrefix(c.want, "!"); refused {
				if !strings.Contains(fmt.Sprint(err), part) || !strings.Contains(fmt.Sprint(piecesErr), part) {
					t.Fatalf("got %v and, in pieces, %v; want %q", err, piecesErr, part)
				}
				return
			}
			if got := show(f); err != nil || got != c.want {
				t.Fatalf("got %s, %v; want %s", got, err, c.want)
			}
			if !slices.EqualFunc(rows, records(f), slices.Equal) {
				t.Errorf("in pieces: %q, %v", rows, piecesErr)
			}
		})
	}
}

func TestBytesThatTrickleIn(t *testing.T) {
	for _, text := range []string{
		"\ufeffa,b\r\n1,\"x\r\ny\"\r\n2,z\r\n", "Title\n\na;b\n1;\"x\r\ny\"\n\n2;z", "a,b\r1,\"x\r\ny\"\r2,z\r",
	} {
		rows, err := inPieces(iotest.OneByteReader(strings.NewReader(text)), Dialect{})
		if want := [][]string{{"1", "x\r\ny"}, {"2", "z"}}; !slices.EqualFunc(rows, want, slices.Equal) {
			t.Errorf("%q: got %q, %v", text, rows, err)
		}
	}
}

// A pipe holds nothing, so this test would hang if Next waited for more than a line.
func TestEachLineIsGivenAsItArrives(t *testing.T) {
	source, sink := io.Pipe()
	r := NewReader(source, Dialect{})
	for i, line := range []string{"y\n0\n", "1\n", "2\r\n"} {
		go fmt.Fprint(sink, line)
		if f, err := r.Next(); err != nil || f.Rows() != 1 || f[0].Ints[0].Value != i {
			t.Fatalf("got %s, %v", show(f), err)
		}
	}
	go fmt.Fprint(sink, "\n3\n")
	if _, err := r.Next(); !strings.Contains(fmt.Sprint(err), "row 4") {
		t.Errorf("a blank line gave %v", err)
	}
}

func TestCutGzip(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, "a\n"+strings.Repeat("1\n", 100))
	w.Close()
	if _, err := ReadCSV(bytes.NewReader(packed.Bytes()[:packed.Len()-6]), Dialect{}); !strings.Contains(fmt.Sprint(err), "cut short") {
		t.Errorf("got %v", err)
	}
}

// Many blocks, with quoted line breaks, blank lines and types that change late, against encoding/csv.
func TestLongTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("n,late,later,note\n")
	for row := range 30_000 {
		late, later := fmt.Sprint(row), fmt.Sprint(rng.NormFloat64()+9)
		if row == 29_000 {
			late, later = "0.5", "broken"
		}
		fmt.Fprintf(&text, "%d,%s,%s,%s\r\n%s", row, late, later, []string{`"a,""b"""`, "\"c\nd\"", "e" + late}[rng.IntN(3)], strings.Repeat("\n", rng.IntN(100)/99))
	}
	want, _ := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	f, err := ReadCSV(strings.NewReader(text.String()), Dialect{})
	if err != nil || !slices.EqualFunc(records(f), want[1:], slices.Equal) {
		t.Fatalf("the whole table differs: %v", err)
	}
	if f[0].Ints == nil || f[1].Floats == nil || f[2].Strings == nil {
		t.Errorf("the kinds are %s, %s, %s", f[0].Kind, f[1].Kind, f[2].Kind)
	}
	if rows, err := inPieces(strings.NewReader(text.String()), Dialect{}); !slices.EqualFunc(rows, want[1:], slices.Equal) {
		t.Errorf("the pieces differ: %v", err)
	}
	if again, _ := csv.NewReader(strings.NewReader(write(f))).ReadAll(); !slices.EqualFunc(again, want, slices.Equal) {
		t.Error("the written table differs")
	}
	if _, err := ReadCSV(strings.NewReader(text.String()+"1,2\n"), Dialect{}); !strings.Contains(fmt.Sprint(err), "row 30001:") {
		t.Errorf("a short last row gave %v", err)
	}
}

func TestFloatsKeepEveryBit(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	values := []float64{1.0 / 3, 4e-7, 1e-300, 5e-324, math.MaxFloat64, 0, math.Copysign(0, -1), 1 << 60, 1e21, math.Inf(-1)}
	for range 20_000 {
		if x := math.Float64frombits(rng.Uint64()); !math.IsNaN(x) {
			values = append(values, x, rng.NormFloat64()*math.Pow(10, float64(rng.IntN(30)-10)))
		}
	}
	f, err := ReadCSV(strings.NewReader(write(Frame{Floats("x", values)})), Dialect{})
	if err != nil || len(f[0].Floats) != len(values) {
		t.Fatal(err, f[0].Kind)
	}
	for i, x := range values {
		if got := f[0].Floats[i].Value; math.Float64bits(got) != math.Float64bits(x) {
			t.Fatalf("%v came back as %v", x, got)
		}
	}
}

func TestFormulasStayText(t *testing.T) {
	labels := []string{"=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=x", " =x", `=HYPERLINK("a","b")`, "'=x", "''-x", "'tis", "-", "-1", "+1.5e3", "a;=b"}
	text := write(Frame{Strings("=name", labels)})
	cells, _ := csv.NewReader(strings.NewReader(text)).ReadAll()
	for _, cell := range cells {
		if harmless := []string{"-", "-1", "+1.5e3"}; strings.ContainsAny(cell[0][:1], "=+-@\t\r ") && !slices.Contains(harmless, cell[0]) {
			t.Errorf("a spreadsheet would run %q", cell[0])
		}
	}
	if !strings.Contains(text, "\n-1\n") {
		t.Errorf("a number was marked as text in %q", text)
	}
	if f, err := ReadCSV(strings.NewReader(text), Dialect{}); show(f) != show(Frame{Strings("=name", labels)}) {
		t.Errorf("got %q, %v", show(f), err)
	}
}

func TestEmptyRowsSurviveWriting(t *testing.T) {
	gap := []float64{1, math.NaN()}
	for _, f := range []Frame{{Floats("x", gap)}, {Floats("t", gap), Floats("x", gap)}} {
		if back, err := ReadCSV(strings.NewReader(write(f)), Dialect{}); back.Rows() != 2 {
			t.Errorf("got %s, %v", show(back), err)
		}
	}
}

// Whatever is read has distinct names and even columns, and keeps its rows when it is written and read again.
func FuzzTable(f *testing.F) {
	for _, c := range tables[:len(tables)-1] {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = inPieces(iotest.OneByteReader(strings.NewReader(text)), Dialect{EmptyRows: MissingEmpty})
		table, err := ReadCSV(strings.NewReader(text), Dialect{})
		if strings.Contains(fmt.Sprint(err), "internal error") {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		for i := range table {
			if table[i].Len() != table.Rows() || table.Find(table[i].Name) != &table[i] {
				t.Fatalf("column %d of %s", i, show(table))
			}
		}
		back, err := ReadCSV(strings.NewReader(write(table)), Dialect{Separator: ',', HeaderLine: 1, Decimal: '.'})
		if err != nil || back.Rows() != table.Rows() || len(back) != len(table) {
			t.Fatalf("%q came back as %q, %v", show(table), show(back), err)
		}
	})
}

// Each scan for the header allocates, so a count of allocations shows how many there were.
func TestTrickledEmptyLinesAreNotScannedAgainAndAgain(t *testing.T) {
	const lines = 2000
	for _, empty := range []string{"\n", " \r\n", ",\n", "\"\"\n"} {
		text := "a,b\n" + strings.Repeat(empty, lines) + "1,2\n"
		allocations := testing.AllocsPerRun(1, func() {
			if f, err := NewReader(iotest.OneByteReader(strings.NewReader(text)), Dialect{EmptyRows: SkipEmpty}).Next(); err != nil || f.Rows() != 1 {
				t.Errorf("%q: got %s, %v", empty, show(f), err)
			}
		})
		if allocations > 20*lines {
			t.Errorf("%q: %v allocations", empty, allocations)
		}
	}
}
