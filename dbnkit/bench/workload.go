package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"
)

// workloads is filled by the file of each family.
var workloads []workload

// workload is one row of the table.
type workload struct {
	name, shape string
	target      float64 // the least ratio to the fastest peer
	neighbour   bool    // a variant of another row, timed only with -all
	prepare     func() (trial, error)
}

// trial is a workload with its data made.
type trial struct {
	// call is what is timed: the public call, frame in to frame out.
	call func() error
	// answer reads numbers from the last call's result, to compare with each peer's.
	answer func() []float64
	// tolerance bounds the differences, relative to the larger of 1 and the number.
	tolerance float64
	// shortfall, if set, makes the answers log-likelihoods. Ours may be higher, or lower by this much.
	shortfall float64
	// yield, if set, counts what the last call produced, such as effective draws.
	// Times are then for one of those.
	yield func() float64
	peers []peer
}

// peer is another implementation of a trial.
type peer struct {
	name string
	run  func() (timing, error)
}

// timing is what a peer reports.
type timing struct {
	Milliseconds float64
	Answer       []float64
	Version      string
	// Missing names what must be installed for the peer to run.
	Missing string
}

// stopwatch is what times our calls.
var stopwatch = wallTime

var began = time.Now()

func wallTime() time.Duration { return time.Since(began) }

// median repeats call for the period, and at least three times unless it is slow.
func median(call func() error) (milliseconds float64, err error) {
	var times []float64
	for start := time.Now(); len(times) < 3 && time.Since(start) < 5*time.Second || time.Since(start) < *period; {
		// No call pays for another's garbage; short ones leave too little to matter.
		if len(times) == 0 || times[len(times)-1] > 1 {
			runtime.GC()
		}
		before := stopwatch()
		if err := call(); err != nil {
			return 0, err
		}
		times = append(times, (stopwatch()-before).Seconds()*1000)
	}
	slices.Sort(times)
	return times[(len(times)-1)/2], nil
}

const header = "| workload | shape | dbnkit | peers | ratio | target |\n|---|---|---|---|---|---|\n"

// measure times both sides and returns the row.
func (w workload) measure() (string, error) {
	t, err := w.prepare()
	if err != nil {
		return "", err
	}
	ours, err := median(t.call)
	if err != nil {
		return "", err
	}
	if t.yield != nil {
		ours /= t.yield()
	}
	if !*withPeers {
		t.peers = nil
	}
	var theirs []string
	fastest := math.Inf(1)
	for _, p := range t.peers {
		result, err := p.run()
		if err == nil && result.Missing != "" {
			theirs = append(theirs, fmt.Sprintf("%s needs %s", p.name, result.Missing))
			continue
		}
		if err == nil {
			err = t.check(result.Answer)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", p.name, err)
		}
		fastest = min(fastest, result.Milliseconds)
		theirs = append(theirs, strings.TrimSpace(p.name+" "+result.Version)+": "+digits(result.Milliseconds))
	}
	ratio, target := "", ""
	if w.target > 0 {
		target = fmt.Sprintf("%gx", w.target)
	}
	if !math.IsInf(fastest, 1) {
		ratio = digits(fastest/ours) + "x"
		if fastest/ours < w.target {
			target += ", missed"
		}
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", w.name, w.shape, digits(ours), strings.Join(theirs, "; "), ratio, target), nil
}

// digits writes three significant digits, without an exponent.
func digits(x float64) string {
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(x)))), x)
}

func (t trial) check(theirs []float64) error {
	if t.shortfall > 0 {
		return reaches(t.answer(), theirs, t.shortfall)
	}
	return agree(t.answer(), theirs, t.tolerance)
}

func agree(ours, theirs []float64, tolerance float64) error {
	if len(ours) == 0 {
		return errors.New("there is no answer to compare")
	}
	if len(ours) != len(theirs) {
		return fmt.Errorf("its answer has %d numbers, and ours %d", len(theirs), len(ours))
	}
	for i, x := range ours {
		if !(math.Abs(x-theirs[i]) <= tolerance*max(1, math.Abs(x))) {
			return fmt.Errorf("number %d of its answer is %v, and of ours %v", i, theirs[i], x)
		}
	}
	return nil
}
