package main

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type referenceCheck struct {
	Run, Expected string
	Error         []string
	Abs, Rel, RMS float64
}

func TestReferenceCases(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/cases/*/case.json")
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		var listed struct{ Checks []referenceCheck }
		if err := json.Unmarshal([]byte(desk{t}.read(file)), &listed); err != nil {
			t.Fatal(err)
		}
		for _, check := range listed.Checks {
			t.Run(filepath.Base(filepath.Dir(file))+"/"+check.Run, func(t *testing.T) {
				dir := t.TempDir()
				if err := os.CopyFS(dir, os.DirFS(filepath.Dir(file))); err != nil {
					t.Fatal(err)
				}
				t.Chdir(dir)
				check.run(desk{t})
			})
		}
	}
}

func (c referenceCheck) run(d desk) {
	line := c.Run + " model.json data.csv"
	if c.Error != nil {
		out, err := d.try("", line)
		if err == nil || out != "" {
			d.Fatalf("printed %q, with error %v", out, err)
		}
		d.says(strings.ToLower(err.Error()), c.Error...)
		return
	}
	if strings.HasPrefix(line, "fit") {
		d.run(line + " -o fitted.json")
		line = "score fitted.json data.csv"
	}
	got, want := d.records(d.run(line)), d.records(d.read(c.Expected))
	if len(got) != len(want) {
		d.Fatalf("%d rows, want %d", len(got)-1, len(want)-1)
	}
	for j, name := range want[0] {
		at, squares := slices.Index(got[0], name), 0.0
		if at < 0 {
			d.Fatalf("no column %q", name)
		}
		for row := 1; row < len(want); row++ {
			if got[row][at] == want[row][j] {
				continue
			}
			gap := math.Abs(numberOrNaN(got[row][at]) - numberOrNaN(want[row][j]))
			if squares += gap * gap; c.RMS == 0 && !(gap <= c.Abs+c.Rel*math.Abs(numberOrNaN(want[row][j]))) {
				d.Fatalf("%s, row %d: %s, want %s", name, row, got[row][at], want[row][j])
			}
		}
		if rms := math.Sqrt(squares / float64(len(want)-1)); c.RMS > 0 && !(rms <= c.RMS) {
			d.Errorf("%s: the root mean square error is %.3g, and may be %g", name, rms, c.RMS)
		}
	}
}

func (d desk) records(text string) [][]string {
	d.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		d.Fatal(err)
	}
	return records
}

func numberOrNaN(cell string) float64 {
	if x, err := strconv.ParseFloat(cell, 64); err == nil {
		return x
	}
	return math.NaN()
}
