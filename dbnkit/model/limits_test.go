package model_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

func names(prefix string, n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint(prefix, i)
	}
	return list
}

func TestLimitsAreRefusedBeforeAllocating(t *testing.T) {
	m, obs := load(t, "mixture")
	verb := func(_ dataframe.DataFrame, err error) error { return err }
	made := func(_ *dbnkit.Model, err error) error { return err }
	declare := func(parts ...dbnkit.Part) func() error {
		return func() error { return made(dbnkit.NewModel(parts...)) }
	}
	blank := func(name string, states int, parents ...string) dbnkit.Node {
		return dbnkit.Discrete(name, names("s", states)...).Follows(dbnkit.Table(nil, parents...))
	}
	var crowd, tables []dbnkit.Part
	for _, name := range names("n", 10_001) {
		crowd = append(crowd, blank(name, 2))
	}
	for _, name := range names("n", 200) {
		tables = append(tables, blank(name, 100, "a", "b"))
	}
	a, b := blank("a", 1000), blank("b", 1000)
	formula := func(mean string) dbnkit.Node {
		return dbnkit.Scalar("x").Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": "1"}))
	}
	for name, c := range map[string]struct {
		try  func() error
		want string
	}{
		"nodes":         {declare(crowd...), "10000"},
		"states":        {declare(blank("x", 1<<20+1)), "1048576"},
		"columns":       {declare(dbnkit.Vector("x", names("c", 10_001)...).Follows(dbnkit.Gaussian(nil))), "10000"},
		"lag":           {declare(blank("x", 2, "x[t-99999999999999999999]")), "1000"},
		"formula lag":   {declare(formula("x[t-1001]")), "1000"},
		"formula depth": {declare(formula(strings.Repeat("(", 101) + "1" + strings.Repeat(")", 101))), "100"},
		"formula size":  {declare(formula(strings.Repeat("1+", 5000) + "1")), "10000"},
		"table":         {declare(a, b, blank("x", 1000, "a", "b")), "134217728"},
		"many tables":   {declare(append(tables, a, b)...), "134217728"},
		"covariances":   {declare(a, dbnkit.Vector("x", names("c", 1000)...).Follows(dbnkit.Gaussian(nil, "a").WithCovariance("full"))), "134217728"},
		"components":    {declare(dbnkit.Scalar("x").Follows(dbnkit.Mixture(nil).WithComponents(1 << 30))), "134217728"},
		"HMM":           {func() error { return made(dbnkit.GaussianHMM(1<<30, []string{"y"})) }, "states"},
		"period":        {func() error { return made(dbnkit.Seasonal("y", 1<<30, dbnkit.Variances{Noise: 1})) }, "period"},
		"order":         {func() error { return made(dbnkit.VAR([]string{"y"}, 1<<30)) }, "order"},
		"particles":     {func() error { return verb(dbnkit.Filter(m, obs, dbnkit.Engine("particle"), dbnkit.Particles(1<<26+1))) }, "67108864"},
		"simulation":    {func() error { return verb(dbnkit.Simulate(m, 1<<20, dbnkit.Sequences(1<<20))) }, "1073741824"},
		"forecast":      {func() error { return verb(dbnkit.Predict(m, obs, 1<<30)) }, "1073741824"},
		"wide forecast": {func() error { return verb(dbnkit.Predict(m, obs, 1<<29)) }, "1073741824"},
		"wide draw":     {func() error { return verb(dbnkit.Simulate(m, 1<<30)) }, "1073741824"},
		"paths":         {func() error { return verb(dbnkit.SamplePaths(m, obs, 1<<30)) }, "1073741824"},
		"smoothing lag": {func() error { return verb(dbnkit.Smooth(m, obs, dbnkit.Lag(1<<30))) }, "100000"},
		"filled gaps": {func() error {
			sparse, _ := dbnkit.ParseCSV(strings.NewReader("t,y\n1,0\n2,0\n9000000000,0\n"))
			return verb(dbnkit.Filter(m, sparse, dbnkit.Gaps("fill")))
		}, "67108864"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := c.try()
			runtime.ReadMemStats(&after)
			if used := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(fmt.Sprint(err), c.want) || used > 32 {
				t.Errorf("got %.300v after %d MB, want a refusal with %q", err, used, c.want)
			}
		})
	}
}
