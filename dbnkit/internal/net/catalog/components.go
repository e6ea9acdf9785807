package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// The laws of a structural model's readings.
const (
	NormalReadings   = "normal"
	StudentReadings  = "studentt"
	PoissonReadings  = "poisson"
	NegativeBinomial = "negativebinomial"
)

// mostHarmonics keeps a season's state within what the Kalman filter takes.
const mostHarmonics = 500

// Season is a seasonal component: of dummies, or trigonometric if it has harmonics.
type Season struct {
	Period    float64
	Harmonics int
}

func (s Season) check() error {
	switch {
	case s.Harmonics == 0 && s.Period != math.Trunc(s.Period):
		return fmt.Errorf("a period of %v is not whole, so its season needs harmonics", s.Period)
	case s.Harmonics == 0:
		return checkPeriod(int(max(-1e9, min(s.Period, 1e9))))
	case !(s.Period >= 2) || math.IsInf(s.Period, 1):
		return fmt.Errorf("the period must be at least 2, not %v", s.Period)
	case s.Harmonics < 0 || float64(s.Harmonics) > min(s.Period/2, mostHarmonics):
		return fmt.Errorf("a period of %v has from 1 to %d harmonics, not %d", s.Period, int(min(s.Period/2, mostHarmonics)), s.Harmonics)
	}
	return nil
}

// frequencies lists the turns a step of the waves that a season holds.
func (s Season) frequencies() (turns []float64) {
	for j := 1; j <= cmp.Or(s.Harmonics, int(s.Period/2)); j++ {
		turns = append(turns, float64(j)/s.Period)
	}
	return turns
}

// checkSeasons also refuses two seasons with a wave in common, which no data could share between them.
func checkSeasons(seasons []Season) error {
	owners := map[float32]float64{}
	for _, season := range seasons {
		if err := season.check(); err != nil {
			return err
		}
		for _, turns := range season.frequencies() {
			if other, taken := owners[float32(turns)]; taken {
				return fmt.Errorf("the seasons of periods %v and %v both hold a wave of %.4g steps, so no data can tell them apart; give the longer one fewer harmonics",
					other, season.Period, 1/turns)
			}
			owners[float32(turns)] = season.Period
		}
	}
	return nil
}

// components is a structural model under assembly (Harvey 1989).
type components struct {
	*assembly
	Variances
	// summed lists the nodes whose first columns add up to the signal.
	summed []summand
}

type summand struct {
	node, column string
	width        int
}

func (c *components) sum(node string) { c.summed = append(c.summed, summand{node, node, 1}) }

// structural assembles a level, with a slope if sloped, and whatever else s asks for.
func structural(column string, v Variances, sloped bool, s Series) ([]model.Part, error) {
	used := Variances{Level: v.Level}
	if sloped {
		used.Slope = v.Slope
	}
	if len(s.Seasons) > 0 {
		used.Season = v.Season
	}
	if s.Readings != PoissonReadings && s.Readings != NegativeBinomial {
		used.Noise = v.Noise
	}
	if err := cmp.Or(checkSeasons(s.Seasons), s.checkRegressors(column), checkVariances(v, used), s.checkParts(v, sloped)); err != nil {
		return nil, err
	}
	c := components{assembly: newAssembly(column, s), Variances: v}
	c.trend(sloped, s.Damped)
	for i, season := range s.Seasons {
		name := "season"
		if i > 0 {
			name += strconv.Itoa(i + 1)
		}
		c.season(c.name(name), season)
	}
	// The further parts start from a noise of the size of those that were given.
	typical := max(v.Level, v.Slope, v.Season, v.Noise)
	if s.Cycle > 0 {
		c.cycle(s.Cycle, typical)
	}
	if s.AR > 0 {
		c.autoregression(s.AR, typical)
	}
	c.regression(s.Regressors, s.Drifting, typical)
	reading := c.reading(s.Readings)
	return append(c.parts, scalar(column).Observe().Follows(reading)), nil
}

func (s Series) checkParts(v Variances, sloped bool) error {
	if s.Damped && !sloped {
		return errors.New("only a slope can be damped, and this model has none")
	}
	if s.Readings == StudentReadings && !(v.Noise > 0) {
		return errors.New("readings that are Student t need a Noise above 0")
	}
	return Order{AR: s.AR}.check(1)
}

func walk(node string, follows model.CPD) model.Node {
	return scalar(node).Starts(diffuse()).Follows(follows)
}

func (c *components) trend(sloped, damped bool) {
	level := c.name("level")
	c.sum(level)
	if !sloped {
		c.add(walk(level, sumOf(1, c.Level, level+"[t-1]")))
		return
	}
	slope := c.name("slope")
	moves := sumOf(1, c.Slope, slope+"[t-1]")
	if damped {
		damping := c.param(model.Param{Name: "damping", Value: 0.9}.Between(0, 1))
		moves = linear(model.Terms{Weights: [][]model.Term{{damping}}, Var: []model.Term{c.variance("slope_var", c.Slope)}}, slope+"[t-1]")
	}
	c.add(walk(level, sumOf(1, c.Level, level+"[t-1]", slope+"[t-1]")), walk(slope, moves))
}

// variance adds a parameter, unless the value is 0 and so stays 0.
func (c *components) variance(name string, value float64) model.Term {
	if value == 0 {
		return "0"
	}
	return c.param(model.Param{Name: name, Value: value}.Above(0))
}

func (c *components) season(name string, s Season) {
	c.sum(name)
	if s.Harmonics == 0 {
		c.add(walk(name, sumOf(-1, c.Season, lagsOf(name, int(s.Period)-1)...)))
		return
	}
	width := 2 * s.Harmonics
	if float64(width) == s.Period {
		width-- // the fastest wave only changes its sign, so it has no second part
	}
	turn := model.Normal{Mean: make([]float64, width), Var: slices.Repeat([]float64{c.Season}, width)}
	var columns []string
	var summed []float64
	for i := range width {
		harmonic := i/2 + 1
		sin, cos := math.Sincos(2 * math.Pi * float64(harmonic) / s.Period)
		row := make([]float64, width+1)
		row[i] = cos
		if i%2 == 0 {
			row[i+1] = sin
			columns = append(columns, c.name(fmt.Sprintf("%s_cos%d", name, harmonic)))
		} else {
			row[i-1] = -sin
			columns = append(columns, c.name(fmt.Sprintf("%s_sin%d", name, harmonic)))
		}
		turn.Weights = append(turn.Weights, row[:width])
		summed = append(summed, float64(1-i%2))
	}
	waves := c.name(name + "_waves")
	moves := gaussian([]model.Normal{turn}, waves+"[t-1]").Fix("mean", "weights").WithCovariance(model.Spherical)
	c.add(scalar(name).Follows(weighted(summed, 0, waves)), vector(waves, columns...).Starts(diffuse()).Follows(moves))
}

// cycle adds a damped stochastic cycle, which starts in its stationary distribution.
func (c *components) cycle(period, variance float64) {
	angle := "2*pi/" + c.param(model.Param{Name: "cycle_period", Value: period}.Above(2))
	damping := c.param(model.Param{Name: "cycle_damping", Value: 0.9}.Between(0, 1))
	noise := c.variance("cycle_var", variance)
	cos := damping + "*cos(" + angle + ")"
	sin := damping + "*sin(" + angle + ")"
	spread := noise + "/(1 - " + damping + "*" + damping + ")"
	node := c.name("oscillator")
	column := c.name("cycle")
	c.add(vector(node, column, c.name("cycle_lead")).
		Starts(linear(model.Terms{Var: []model.Term{spread, spread}})).
		Follows(linear(model.Terms{Weights: [][]model.Term{{cos, sin}, {"-" + sin, cos}}, Var: []model.Term{noise, noise}}, node+"[t-1]")))
	c.summed = append(c.summed, summand{node, column, 2})
}

func (c *components) autoregression(order int, variance float64) {
	first := len(c.parts)
	node, width := c.process(Order{AR: order}, Order{}, 0, variance)
	// As white noise, the process could not be told from the readings' noise.
	lagOne := c.parts[first].(model.Param)
	lagOne.Value = 0.5
	c.parts[first] = lagOne
	c.summed = append(c.summed, summand{node, c.parts[len(c.parts)-1].(model.Node).Columns[0], width})
}

// regression adds a node that holds the effect of all the regressors.
func (c *components) regression(fixed, drifting []string, variance float64) {
	if len(fixed)+len(drifting) == 0 {
		return
	}
	terms := model.Terms{Var: []model.Term{"0"}}
	var products, coefficients, weights []string
	for _, regressor := range fixed {
		products = append(products, c.coefficient(regressor)+"*"+quoted(regressor))
	}
	for _, regressor := range drifting {
		coefficient := c.name("beta_" + regressor)
		c.add(walk(coefficient, sumOf(1, variance/100, coefficient+"[t-1]")))
		coefficients = append(coefficients, coefficient)
		weights = append(weights, quoted(regressor))
	}
	if products != nil {
		terms.Mean = []model.Term{strings.Join(products, " + ")}
	}
	if weights != nil {
		terms.Weights = [][]model.Term{weights}
	}
	node := c.name("regression")
	c.add(scalar(node).Follows(linear(terms, coefficients...)))
	c.sum(node)
}

// reading returns the distribution of the column given the components.
func (c *components) reading(law string) model.CPD {
	var parents, columns []string
	var weights []float64
	for _, s := range c.summed {
		parents = append(parents, s.node)
		columns = append(columns, s.column)
		weights = append(append(weights, 1), make([]float64, s.width-1)...)
	}
	signal := strings.Join(columns, " + ")
	args := map[string]string{"mean": "exp(" + signal + ")"}
	switch law {
	case PoissonReadings:
	case NegativeBinomial:
		args["size"] = c.param(model.Param{Name: "size", Value: 10}.Above(0))
	case StudentReadings:
		args["mean"] = signal
		args["scale"] = c.param(model.Param{Name: "scale", Value: math.Sqrt(c.Noise)}.Above(0))
		args["df"] = c.param(model.Param{Name: "df", Value: 8}.Above(2))
	default:
		return weighted(weights, c.Noise, parents...)
	}
	return model.CPD{Kind: model.KindFormula, Formulas: model.Formulas{Dist: law, Args: args}}
}
