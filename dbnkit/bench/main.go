// Command bench times dbnkit beside its peers in one run, checks that the
// answers agree, and prints the ratios. See docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

var (
	pattern     = flag.String("run", "", "time only the workloads whose names match this regular expression")
	all         = flag.Bool("all", false, "also time the neighbouring shapes")
	withPeers   = flag.Bool("peers", true, "time the peers too")
	interpreter = flag.String("python", "python3", "the Python that has the peers")
	period      = flag.Duration("for", time.Second/2, "how long to repeat each of our calls")
	surveying   = flag.Bool("survey", false, "instead, time every verb on every engine at three sizes")
	primitives  = flag.Bool("kernels", false, "instead, set the vector kernels beside the machine's limits")
	command     = flag.String("command", "", "in a survey, also time this dbnkit command on the largest size")
	profile     = flag.String("cpuprofile", "", "write a CPU profile to this file")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	chosen, err := regexp.Compile(*pattern)
	if err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s %s/%s, %d cores, %s kernels; median times in ms\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), simd.Path())
	switch {
	case *surveying:
		return survey(chosen)
	case *primitives:
		timeKernels()
		return nil
	}
	return errors.Join(compare(workloads, chosen), compareJobs(chosen))
}

func compare(rows []workload, chosen *regexp.Regexp) error {
	fmt.Print(header)
	var faults []error
	for _, w := range rows {
		if !chosen.MatchString(w.name) || w.neighbour && !*all {
			continue
		}
		r, err := w.measure()
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", w.name, err))
			continue
		}
		fmt.Println(r)
	}
	return errors.Join(faults...)
}
