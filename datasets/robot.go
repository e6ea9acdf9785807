package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// The standard deviations of the simulated robot's noises, in metres and radians.
const (
	// RobotOdometrySD is that of each step's error in each of odo_x and odo_y.
	RobotOdometrySD = 0.15
	// RobotPositionSD is that of the position sensor, on each axis.
	RobotPositionSD = 1.0
	// RobotRangeSD is that of the beacon's distances.
	RobotRangeSD = 0.3
	// RobotBearingSD is that of the beacon's directions.
	RobotBearingSD = 0.15
)

const maxRobotSteps = 10_000_000

// Robot is 600 seconds of a simulated robot: [SimulateRobot] with seed 1.
func Robot() dataframe.DataFrame { return SimulateRobot(600, 1) }

// SimulateRobot drives a robot round a figure of eight, a lap in 300 steps, and
// returns a row for each step. The same seed gives the same frame. The columns are:
//
//	t               the step, from 1
//	odo_x, odo_y    the move into this step, as its odometry reports it
//	gps_x, gps_y    a position sensor, which drops out for 12 steps at a time on average
//	range, bearing  its distance and direction, in (-π, π], from a beacon at the origin
//	true_x, true_y  where it really is
//
// The true move is the reported one plus noise. All noises are independent and normal.
func SimulateRobot(steps, seed int) dataframe.DataFrame {
	if steps < 1 || steps > maxRobotSteps {
		return dataframe.DataFrame{Err: fmt.Errorf("SimulateRobot: the number of steps must be from 1 to %d, not %d", maxRobotSteps, steps)}
	}
	const failure, recovery = 1.0 / 50, 1.0 / 12 // the sensor's chances at each step
	names := []string{"odo_x", "odo_y", "gps_x", "gps_y", "range", "bearing", "true_x", "true_y"}
	times, columns := make([]int, steps), make([][]float64, len(names))
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	noisy := func(x, sd float64) float64 { return x + sd*rng.NormFloat64() }
	x, y := course(0)
	for i, working := 0, true; i < steps; i++ {
		fromX, fromY := course(i)
		toX, toY := course(i + 1)
		x, y = noisy(x+toX-fromX, RobotOdometrySD), noisy(y+toY-fromY, RobotOdometrySD)
		seenX, seenY := noisy(x, RobotPositionSD), noisy(y, RobotPositionSD)
		if !working {
			seenX, seenY = math.NaN(), math.NaN()
		}
		bearing := math.Remainder(noisy(math.Atan2(y, x), RobotBearingSD), 2*math.Pi)
		for j, value := range []float64{toX - fromX, toY - fromY, seenX, seenY, noisy(math.Hypot(x, y), RobotRangeSD), bearing, x, y} {
			columns[j] = append(columns[j], value)
		}
		chance := rng.Float64()
		times[i], working = i+1, working && chance >= failure || !working && chance < recovery
	}
	all := []series.Series{series.New(times, series.Int, "t")}
	for j, name := range names {
		all = append(all, series.New(columns[j], series.Float, name))
	}
	return dataframe.New(all...)
}

// course is where the odometry puts the robot after some steps. The beacon lies inside the left loop.
func course(steps int) (x, y float64) {
	const lap = 300
	angle := 2 * math.Pi * float64(steps) / lap
	return 12 + 20*math.Cos(angle), 8 * math.Sin(2*angle)
}
