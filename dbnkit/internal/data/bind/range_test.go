package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestAValueOutOfRangeIsNamed(t *testing.T) {
	for _, c := range []struct {
		law  string
		args dbnkit.Args
		y    float64
		want string
	}{
		{"gamma", dbnkit.Args{"shape": "2", "rate": "1"}, 0, "the numbers above 0"},
		{"exponential", dbnkit.Args{"rate": "1"}, -1, "0 and above"},
		{"beta", dbnkit.Args{"alpha": "2", "beta": "2"}, 1.5, "the numbers strictly between 0 and 1"},
		{"uniform", dbnkit.Args{"min": "0", "max": "3"}, 4, "from 0 to 3"},
		{"poisson", dbnkit.Args{"rate": "1"}, 1.5, "the whole numbers from 0"},
		{"binomial", dbnkit.Args{"n": "5", "p": "0.5"}, 6, "the whole numbers from 0 to 5"},
		{"bernoulli", dbnkit.Args{"p": "0.5"}, 2, "0 and 1"},
	} {
		m, err := dbnkit.NewModel(dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula(c.law, c.args)))
		dbnkit.Check(err)
		obs := dbnkit.Must(dbnkit.NewFrame("y", []float64{c.y}))
		_, whole := dbnkit.Score(m, obs)
		stream, err := dbnkit.NewStream(m)
		dbnkit.Check(err)
		want := fmt.Sprintf(`row 1: the evidence on node "y" is impossible: %v is outside the range of the %s distribution, which is %s`, c.y, c.law, c.want)
		for _, err := range []error{whole, stream.Absorb(obs)} {
			if !strings.HasSuffix(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}
