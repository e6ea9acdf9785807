package dbnkit_test

import (
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestTheTimesOfFutureInputsAreChecked(t *testing.T) {
	for _, c := range []struct{ mean, future, fault string }{
		{"u", "t,u\n4,1\n5,2", ""},
		{"u", "t,u\n1,1\n2,2", ""},
		{"u", "t,u\n5,2\n4,1", "runs backwards"},
		{"u", "t,u\n4,2\n4,1", "repeats"},
		{"u*dt", "t,u\n4,1\n5,2", ""},
		{"u*dt", "t,u\n4,1\n9,2", `"dt" column`},
		{"u*dt", "t,u,dt\n4,1,1\n9,2,5", ""},
	} {
		m, err := dbnkit.NewModel(dbnkit.Inputs("u"), dbnkit.Scalar("y").Observe().Starts(dbnkit.Diffuse()).
			Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "y[t-1] + " + c.mean, "sd": "1"})))
		if err != nil {
			t.Fatal(err)
		}
		obs := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader("t,u,y\n1,0,0\n2,0,1\n3,0,1")))
		_, err = dbnkit.Predict(m, obs, 2, dbnkit.Future(dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(c.future)))))
		if (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s with %q: the error is %v, want %q", c.mean, c.future, err, c.fault)
		}
	}
}
