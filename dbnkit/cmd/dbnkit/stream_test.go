package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestStreamPrintsTheBatchResult(t *testing.T) {
	d := newDesk(t)
	d.run("simulate pump.json --steps 7000 --sequences 3 --nodes alarm,heat -o log.csv.gz") // several pieces
	d.same("the stream", d.run("filter pump.json log.csv.gz --stream --keep heat"), d.run("filter pump.json log.csv.gz --keep heat"))
}

func TestStreamResumes(t *testing.T) {
	d := newDesk(t)
	first := d.pipe("umbrella\nyes\nyes\n", "filter umbrella.json --stream --save state")
	saved := d.read("state")
	if _, err := d.try("umbrella\nno\nperhaps\n", "filter umbrella.json - --resume state --save state"); err == nil || d.read("state") != saved {
		t.Errorf("a failed run gave %v, or changed the state", err)
	}
	_, rest, _ := strings.Cut(d.pipe("umbrella\nno\nyes\nyes\n", "filter umbrella.json - --resume state --save state"), "\n")
	d.same("the two runs", first+rest, d.run("filter umbrella.json days.csv"))
	d.write("none.csv", "umbrella\n")
	d.same("a day without rows", d.run("filter umbrella.json none.csv --resume state"), "")
	d.refuses("filter umbrella.json none.csv --stream", "no rows")
	d.refuses("filter pump.json days.csv --resume state", "another model")
	d.refuses("filter umbrella.json days.csv --resume lost", "lost")
	d.refuses("filter umbrella.json days.csv --save both -o both", "would replace")
	d.refuses("filter umbrella.json days.csv --resume state -o state", "would replace")
	d.refuses("filter umbrella.json days.csv --save days.csv", "would replace")
}

func TestStreamAnswersEveryRowBeforeABadOne(t *testing.T) {
	d := newDesk(t)
	const sound = "t,umbrella\n1,yes\n2,no\n3,no\n4,no\n5,no\n"
	for _, bad := range []string{"6,perhaps", "5,yes", "6,yes,no"} {
		out, err := d.try(sound+bad+"\n7,yes\n", "filter umbrella.json --stream")
		d.same(bad, out, d.pipe(sound, "filter umbrella.json -"))
		d.says(fmt.Sprint(err), "row 6")
	}
}

// This test would hang if the command waited for more than a line.
func TestLiveStreamAnswersEachLineAndSavesOnInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	program, _ := os.Executable()
	d := newDesk(t)
	process := exec.CommandContext(t.Context(), program, "filter", "umbrella.json", "--stream", "--save", "state")
	process.Env = append(os.Environ(), asCommand+"=1")
	feed, _ := process.StdinPipe()
	out, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	answers, want := bufio.NewScanner(out), strings.Split(d.run("filter umbrella.json days.csv"), "\n")
	for i, line := range []string{"umbrella\nyes\n", "", "yes\n", "no\n"} {
		fmt.Fprint(feed, line)
		answers.Scan()
		d.same(line, answers.Text(), want[i])
	}
	if err := process.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	answers.Scan() // Wait would close the pipes first
	if err := process.Wait(); process.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("it ended with %v", err)
	}
	d.says(d.pipe("umbrella\nyes\n", "filter umbrella.json - --resume state"), want[4])
}

func TestLargeTableIsScoredAsAWholeOneIs(t *testing.T) {
	d := newDesk(t)
	d.run(fmt.Sprintf("simulate pump.json --steps %d --sequences 3 --nodes alarm,heat -o log.csv", wholeCells/10))
	want := dbnkit.Must(dbnkit.Score(d.model("pump.json"), parse(d.read("log.csv"))))
	got := parse(d.run("score pump.json log.csv"))
	d.same("the sequences", d.csv(got.Drop("loglik"), nil), d.csv(want.Drop("loglik"), nil))
	for i, loglik := range want.Col("loglik").Float() {
		if x := got.Col("loglik").Float()[i]; math.Abs(x/loglik-1) > 1e-12 {
			t.Errorf("sequence %d scores %v, want %v", i+1, x, loglik)
		}
	}
	d.write("log.csv", d.read("log.csv")+"4,1,loud,20\n")
	d.refuses("score pump.json log.csv", fmt.Sprint("row ", wholeCells/10*3+1), "loud")
}

func BenchmarkMillionRows(b *testing.B) {
	d := newDesk(b)
	for _, machines := range []int{1, 10, 10_000} {
		var log strings.Builder
		log.WriteString("sequence,t,alarm,heat\n")
		for row := range 1_000_000 {
			fmt.Fprintf(&log, "%d,%d,%s,%.1f\n", row%machines, row/machines, []string{"off", "on"}[row%7/6], 22+3*math.Sin(float64(row)))
		}
		d.write("log.csv", log.String())
		for _, verb := range []string{"filter", "filter --stream", "score"} {
			b.Run(fmt.Sprintf("%d machines/%s", machines, verb), func(b *testing.B) {
				for b.Loop() {
					dbnkit.Check(execute(b.Context(), nil, io.Discard, verb+" pump.json log.csv"))
				}
			})
		}
	}
}
