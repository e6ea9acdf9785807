package main

import "testing"

func TestParquetServesWhereCSVDoes(t *testing.T) {
	d := newDesk(t)
	d.run("clean days.csv -o days.parquet")
	for _, line := range []string{"smooth", "score", "filter --stream"} {
		d.same(line, d.run(line+" umbrella.json days.parquet"), d.run(line+" umbrella.json days.csv"))
	}
	d.same("shards", d.run("fit umbrella.json days.parquet days.parquet -o a.json"), d.run("fit umbrella.json days.csv days.csv -o b.json"))
	d.run("filter umbrella.json days.csv --stream -o beliefs.parquet")
	d.same("a written stream", d.run("clean beliefs.parquet"), d.run("filter umbrella.json days.csv"))
	d.run("simulate umbrella.json --steps 300000 --nodes umbrella -o long.parquet")
	d.run("clean long.parquet -o long.csv")
	d.says(d.run("score umbrella.json long.parquet"), d.run("score umbrella.json long.csv")[:30])
	d.refuses("clean days.csv -o days.xlsx", "only read")
	d.refuses("clean days.csv --sheet log", "--sheet needs")
	d.refuses("fit umbrella.json days.csv -o fitted.parquet", "the output is a model")
}

func TestFrameCommands(t *testing.T) {
	d := newDesk(t)
	d.write("export.csv", "q,x\n2020Q3,8\n2020Q2,2\n2020Q1,1\n")
	d.refuses("derive export.csv d=x-x[t-1]", "dbnkit sort")
	sorted := d.run("sort export.csv --time q")
	d.same("derive", d.pipe(sorted, "derive - d=x-x[t-1] big=d>1"), "q,x,d,big\n2020Q1,1,,\n2020Q2,2,1,0\n2020Q3,8,6,1\n")
	d.same("split", d.pipe(sorted, "split - --time q --at 2020Q3 --held-out test.csv"), "q,x\n2020Q1,1\n2020Q2,2\n")
	d.same("held out", d.read("test.csv"), "q,x\n2020Q3,8\n")
	d.refuses("split export.csv --time q --at 2020Q3 --held-out export.csv", "would replace")
	d.says(d.run("describe export.csv"), "x,int,3,0,3,")
}

func TestAStreamResumesOnlyWithItsStep(t *testing.T) {
	d := newDesk(t)
	d.write("first.csv", "t,umbrella\n2024-05-01 00:00:12,yes\n")
	d.write("next.csv", "t,umbrella\n2024-05-01 01:59:50,no\n")
	d.write("both.csv", "t,umbrella\n2024-05-01 00:00:12,yes\n2024-05-01 01:59:50,no\n")
	d.run("filter umbrella.json first.csv --step 1h --save s.state")
	d.refuses("filter umbrella.json next.csv --step 2h --resume s.state", "other options")
	const header = len("t,rain=yes,rain=no\n")
	d.says(d.run("filter umbrella.json both.csv --step 1h"), d.run("filter umbrella.json next.csv --step 60m --resume s.state")[header:][:32])
}
