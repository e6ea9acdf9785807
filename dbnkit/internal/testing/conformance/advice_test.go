package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

var auto = engine{name: "auto"}

// refusableCalls adds the calls that Explain has no table for.
var refusableCalls = slices.Concat(verbs, []string{"Anomalies", "Innovations", "JointPosterior", "ForwardBackward", "Expect", "Stream", "LaggedStream"})

// refusal returns the error of the trial's call, or nil if it is served.
func (c trial) refusal() error {
	var err error
	switch c.verb {
	case "Expect":
		_, err = dbnkit.Expect(c.model, c.obs, c.options()...)
	case "Stream":
		_, err = dbnkit.NewStream(c.model, c.options()...)
	case "LaggedStream":
		_, err = dbnkit.NewStream(c.model, c.options(dbnkit.Lag(lag))...)
	default:
		_, err = c.call(c.verb)
	}
	return err
}

var (
	parenthesis = regexp.MustCompile(`\([^()]*\)`)
	word        = regexp.MustCompile(`\w+`)
	noEngine    = regexp.MustCompile(`no (other )?engine (can )?serves? `)
)

// advice returns the words of what a refusal says after its last semicolon, outside parentheses.
func advice(refusal error) []string {
	text := refusal.Error()
	for parenthesis.MatchString(text) {
		text = parenthesis.ReplaceAllString(text, "")
	}
	clauses := strings.Split(text, ";")
	if len(clauses) == 1 {
		return nil
	}
	return word.FindAllString(clauses[len(clauses)-1], -1)
}

// checkAdvice holds one engine's refusal against what the others did with the same call.
func checkAdvice(refuser string, refusals map[string]error) error {
	refusal := refusals[refuser]
	deniesAll := noEngine.MatchString(refusal.Error()) && !strings.Contains(refusal.Error(), "unless")
	for _, e := range append([]engine{auto}, engines...) {
		serves := refusals[e.name] == nil
		if deniesAll && serves {
			return fmt.Errorf("engine %q serves the call, but the refusal is: %w", e.name, refusal)
		}
		if e.name == refuser || !slices.Contains(advice(refusal), e.name) {
			continue
		}
		if !serves {
			return fmt.Errorf("engine %q refuses too, but the refusal is: %w", e.name, refusal)
		}
	}
	return nil
}

func TestAdviceIsTrue(t *testing.T) {
	for _, verb := range refusableCalls {
		for _, s := range zoo {
			s = s.tiled(4, 3)
			all := append([]engine{auto}, engines...)
			refusals := map[string]error{}
			for _, e := range all {
				refusals[e.name] = newTrial(s, e, verb).refusal()
			}
			for _, e := range all {
				if refusals[e.name] == nil {
					continue
				}
				check(t, verb+"/"+s.name+"/"+e.name, func() error { return checkAdvice(e.name, refusals) })
			}
		}
	}
}

func TestARefusalRecommendsTheEnginesThatServe(t *testing.T) {
	s := named("linear")
	_, err := dbnkit.Smooth(s.model, s.obs, dbnkit.Engine("chain"))
	if err == nil || !slices.Contains(advice(err), "kalman") {
		t.Errorf("the advice of %v is not where TestAdviceIsTrue reads it", err)
	}
}

func TestADiffuseStartIsNamedAsTheCause(t *testing.T) {
	m := must(dbnkit.NewModel(
		dbnkit.Parameter("sigma", 0.3).Above(0),
		dbnkit.Scalar("x").Starts(dbnkit.Diffuse()).Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "x[t-1]", "sd": "sigma"})),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "exp(x)"}))))
	s := specimen{"counts", m, parse("y\n3\n1\n4\n2")}
	for _, verb := range verbs {
		for _, name := range []string{"auto", "particle"} {
			check(t, verb+"/"+name, func() error {
				refusal := newTrial(s, engine{name: name}, verb).refusal()
				if refusal == nil {
					return nil
				}
				if !strings.Contains(refusal.Error(), "diffuse") || strings.Contains(refusal.Error(), "E-step") {
					return errors.Join(errors.New("the cause is the diffuse start"), refusal)
				}
				return nil
			})
		}
	}
}

func TestAVerbThatJeffreysRuleLacksBlamesNoEngine(t *testing.T) {
	s := named("soft")
	_, decoding := dbnkit.Decode(s.model, s.obs, dbnkit.Soft("jeffrey"))
	_, streaming := dbnkit.NewStream(s.model, dbnkit.Soft("jeffrey"))
	for _, err := range []error{decoding, streaming} {
		if err == nil || !strings.Contains(err.Error(), "Jeffrey's rule") || strings.Contains(err.Error(), "particle") {
			t.Errorf("got %v, want the rule as the one reason", err)
		}
	}
}
