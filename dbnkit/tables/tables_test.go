package tables_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/tables"
)

// testdata/make_files.py writes the files.

func show(df dataframe.DataFrame, err error) string {
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	dbnkit.Check(dbnkit.PrintCSV(&text, df))
	return fmt.Sprint(text.String(), df.Types())
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%.2000s\nwant\n%.2000s", got, want)
	}
}

func says(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is not in\n%.2000s", want, got)
	}
}

const typesTable = `id,count,small,x,single,on,day,stamp,local,clock,price,nothing,year
007,4611686018427387905,4000000000,0.3333333333333333,0.5,true,1969-12-31,1969-12-31 23:59:59.000000001,2024-03-30T00:00:00+01:00,14:05:00,-1.1,,2000
,,0,,,,,,2024-03-31T00:00:00+01:00,,,,2002
天,-3,1,4e-300,0.10000000149011612,false,2024-02-29,2024-01-01 00:00:00,2024-04-01T00:00:00+02:00,00:00:01.0005,12345.67,,2004
[string int int float float bool string string string string float float int]`

func TestParquetFromPandas(t *testing.T) {
	same(t, show(tables.Read("testdata/types.parquet")), typesTable)
	same(t, show(tables.Read("testdata/spark.parquet")), "t\n1950-01-02 03:04:05\n[string]")
	says(t, show(tables.Read("testdata/types.parquet", dbnkit.Missing("-3"))), "\n天,,1,")
	says(t, show(tables.Read("testdata/nested.parquet")), `column "tags": it holds lists`)
	says(t, show(tables.ReadParquet("testdata/mac.xlsx")), "no Parquet file")
	says(t, show(dbnkit.ReadCSV("testdata/types.parquet")), "dbnkit/tables")
}

// groups returns a file's row groups as one table, and their number.
func groups(t *testing.T, path string) (text string, count int) {
	reader, err := tables.OpenParquet(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var joined strings.Builder
	for writer := dbnkit.NewCSVWriter(&joined); ; count++ {
		rows, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return joined.String(), count
		}
		dbnkit.Check(writer.Write(rows))
	}
}

func TestParquetByRowGroups(t *testing.T) {
	text, count := groups(t, "testdata/types.parquet")
	if count != 2 || text != typesTable[:strings.Index(typesTable, "[")] {
		t.Errorf("%d groups hold\n%s", count, text)
	}
}

func TestWrittenParquetComesBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "written.parquet")
	dbnkit.Check(tables.WriteParquet(path, dbnkit.Must(tables.Read("testdata/types.parquet"))))
	same(t, show(tables.Read(path)), typesTable)

	counts := make([]int, 1<<20+5)
	for i := range counts {
		counts[i] = i
	}
	long := dbnkit.Must(dbnkit.NewFrame("b", counts, "a", counts))
	dbnkit.Check(tables.WriteParquet(path, long))
	if text, count := groups(t, path); count != 2 || text+"[int int]" != show(long, nil) {
		t.Errorf("%d groups hold another table", count)
	}
}

func TestALaterFrameMustFitTheFirstOnesTypes(t *testing.T) {
	writer := tables.NewParquetWriter(io.Discard)
	dbnkit.Check(writer.Write(dbnkit.Must(dbnkit.NewFrame("x", []int{1}))))
	says(t, fmt.Sprint(writer.Write(dbnkit.Must(dbnkit.NewFrame("x", []float64{2, 2.5})))), `row 3: "2.5" does not fit`)
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"types.parquet", "mac.xlsx"} {
		whole, err := os.ReadFile("testdata/" + name)
		dbnkit.Check(err)
		path := filepath.Join(t.TempDir(), name)
		for range 100 {
			damaged := []byte(string(whole))
			damaged[rng.IntN(len(whole))] ^= byte(1 + rng.IntN(255))
			dbnkit.Check(os.WriteFile(path, damaged, 0o600))
			if _, err := tables.Read(path); strings.Contains(fmt.Sprint(err), "internal error") {
				t.Fatal(err)
			}
		}
		dbnkit.Check(os.WriteFile(path, whole[:len(whole)/2], 0o600))
		if _, err := tables.Read(path); err == nil {
			t.Errorf("half of %s was read", name)
		}
	}
}

func TestWorkbooks(t *testing.T) {
	same(t, show(tables.ReadXLSX("testdata/book.xlsx", "log")), `id,day,stamp,x,on
007,2024-02-28,2024-01-01 00:00:00,0.3333333333333333,true
007,2024-02-29,2024-01-01 00:00:01.5,,false
7,1900-01-01,,1,true
[string string string float string]`)
	same(t, show(tables.Read("testdata/mac.xlsx")), "month,at\n2020-03-01,14:05:00\n[string string]")
	says(t, show(tables.Read("testdata/book.xlsx")), `name one of "log", "formulas"`)
	says(t, show(tables.ReadXLSX("testdata/book.xlsx", "logs")), `did you mean "log"`)
	says(t, show(tables.ReadXLSX("testdata/book.xlsx", "formulas")), "cell A3: its formula has no stored result")
}

func TestMidnightsFromPandasAreDates(t *testing.T) {
	const want = `day,stamp,x,typed
1969-12-31,2024-01-01 00:00:00,1.234,"1,5"
,2024-01-02 00:00:00,5.678,"2,25"
2024-01-05,2024-01-02 06:00:00,2.125,3
`
	says(t, show(tables.Read("testdata/days.parquet")), want)
	says(t, show(tables.Read("testdata/days.xlsx", dbnkit.AsText("typed"))), want)
	text, _ := groups(t, "testdata/days.parquet")
	same(t, text, want)
}

func TestDecimalLeavesStoredNumbersAlone(t *testing.T) {
	says(t, show(tables.Read("testdata/days.xlsx", dbnkit.Decimal(","))), "00:00:00,1.234,1.5\n")
}

func TestPackageDbnkitLinksNeitherFormat(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "..").Output()
	if err != nil || strings.Contains(string(linked), "parquet") || strings.Contains(string(linked), "excelize") {
		t.Errorf("%v: %s", err, linked)
	}
}

func Example() {
	folder, err := os.MkdirTemp("", "tables")
	dbnkit.Check(err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "log.parquet")

	obs, err := tables.ReadXLSX("testdata/book.xlsx", "log")
	dbnkit.Check(err)
	dbnkit.Check(tables.WriteParquet(path, obs))

	fmt.Println(dbnkit.Must(tables.FileShards([]string{path})[0].Read()).Col("day"))
	// Output: [2024-02-28 2024-02-29 1900-01-01]
}
