package learn_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// pieces cuts a frame at the given rows.
func pieces(df dataframe.DataFrame, cuts ...int) []dataframe.DataFrame {
	var parts []dataframe.DataFrame
	first := 0
	for _, end := range append(cuts, df.Nrow()) {
		var rows []int
		for ; first < end; first++ {
			rows = append(rows, first)
		}
		parts = append(parts, df.Subset(rows))
	}
	return parts
}

func shardsOf(parts ...dataframe.DataFrame) []dbnkit.Shard {
	var shards []dbnkit.Shard
	for _, part := range parts {
		shards = append(shards, dbnkit.Shard{Read: func() (dataframe.DataFrame, error) { return part, nil }})
	}
	return shards
}

func shardedData() dataframe.DataFrame {
	obs := observed(twoRegimes(normal(0, 1), normal(3, 2)), 40, dbnkit.Sequences(8))
	return mapped(obs, "y", func(row int, y float64) float64 {
		if row%11 == 3 {
			return math.NaN()
		}
		return y + 1000
	})
}

func TestMergedStatisticsEqualOneFit(t *testing.T) {
	obs := shardedData()
	m := fit(must(dbnkit.GMMHMM(2, 2, []string{"y"}, dbnkit.Covariance("tied"))), obs, dbnkit.MaxIter(0)).Model
	want := fit(m, obs, dbnkit.MaxIter(5), dbnkit.Tol(0))
	var sum *dbnkit.Statistics
	for iteration := range 5 {
		var all []*dbnkit.Statistics
		for _, part := range pieces(obs, 40, 200) {
			var received dbnkit.Statistics
			if err := json.Unmarshal(must(json.Marshal(must(dbnkit.Expect(m, part)))), &received); err != nil {
				t.Fatal(err)
			}
			all = append(all, &received)
		}
		sum = must(all[0].Merge(all[1:]...))
		if near(t, "the log-likelihood", sum.Loglik(), want.Trace.Elem(iteration, 1).Float(), 1e-8); sum.Rows() != 320 || all[0].Rows() != 40 {
			t.Errorf("there are %d rows, and %d in the first shard", sum.Rows(), all[0].Rows())
		}
		m = must(dbnkit.Maximize(m, sum))
	}
	sameNumbers(t, m, want.Model, 1e-10)

	_, err := dbnkit.Maximize(m, sum)
	refused(t, err, "another model")
	fresh := must(dbnkit.Expect(m, obs))
	_, err = sum.Merge(fresh)
	refused(t, err, "different models")
	_, err = dbnkit.Maximize(m, fresh, dbnkit.MaxIter(3))
	refused(t, err, "MaxIter")
	var damaged dbnkit.Statistics
	if err := json.Unmarshal([]byte(strings.Replace(string(must(json.Marshal(fresh))), `"counts":[`, `"counts":[1,`, 1)), &damaged); err != nil {
		t.Fatal(err)
	}
	_, err = dbnkit.Maximize(m, &damaged)
	refused(t, err, "damaged")
	_, err = fresh.Merge(&damaged)
	refused(t, err, "damaged")
}

func TestShardsEqualOneFit(t *testing.T) {
	obs := shardedData()
	var paths []string
	for i, part := range pieces(obs, 40, 200) {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i, ".csv")))
		if err := dbnkit.WriteCSV(paths[i], part); err != nil {
			t.Fatal(err)
		}
	}
	blank := must(dbnkit.GaussianHMM(2, []string{"y"}))
	got, want := must(dbnkit.FitShards(blank, dbnkit.FileShards(paths))), fit(blank, obs)
	if sameNumbers(t, got.Model, want.Model, 1e-10); got.Trace.Nrow() != want.Trace.Nrow() {
		t.Errorf("%v, want %v", got, want)
	}

	counts := observed(poissonHMM(sticky("s", 0.9, 0.8), 2, 9), 40, dbnkit.Sequences(4))
	m := poissonHMM(sticky("s", 0.7, 0.7), 1, 5)
	sameNumbers(t, must(dbnkit.FitShards(m, shardsOf(pieces(counts, 80)...))).Model, fit(m, counts).Model, 1e-4)
}

func TestShardsPoolTheirLabelsAndNameTheirFaults(t *testing.T) {
	m := build(dbnkit.Discrete("y").Observe().Follows(dbnkit.Table(nil)))
	r := must(dbnkit.FitShards(m, shardsOf(csv("y\n10\n2\n"), csv("y\n1\n10\n")), dbnkit.Pseudocount(0)))
	if near(t, "p(10)", values(r.Model)["y p(10)"], 0.5, 0); strings.Join(r.Model.Nodes()[0].States, " ") != "1 2 10" {
		t.Errorf("the states are %v", r.Model.Nodes()[0].States)
	}
	never := build(dbnkit.Discrete("y", "u", "v").Observe().Follows(dbnkit.Table(rows{{1, 0}})))
	_, err := dbnkit.FitShards(never, shardsOf(csv("y\nu\n"), csv("y\nu\nu\nv\n")))
	refused(t, err, "shard 2", "row 3", "impossible")
	_, err = dbnkit.FitShards(never, dbnkit.FileShards([]string{filepath.Join(t.TempDir(), "absent.csv")}))
	refused(t, err, "absent.csv")
	_, err = dbnkit.FitShards(never, nil)
	refused(t, err, "no shards")
}

func TestShardsAreReadOneACore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var reading, most atomic.Int32
	obs, shards := shardedData(), make([]dbnkit.Shard, 9)
	for i := range shards {
		shards[i].Read = func() (dataframe.DataFrame, error) {
			most.Store(max(most.Load(), reading.Add(1)))
			defer reading.Add(-1)
			runtime.Gosched()
			return obs, nil
		}
	}
	if must(dbnkit.FitShards(twoRegimes(normal(999, 1), normal(1002, 1)), shards, dbnkit.Restarts(3), dbnkit.MaxIter(2))); most.Load() > 2 {
		t.Errorf("%d shards were read at once", most.Load())
	}
}
