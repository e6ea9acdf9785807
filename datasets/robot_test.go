package datasets

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestTheRobotHasItsStatedNoise(t *testing.T) {
	const steps = 20_000
	robot := SimulateRobot(steps, 3)
	x, y, odometry := robot.Col("true_x").Float(), robot.Col("true_y").Float(), robot.Col("odo_y").Float()
	noises := map[string][]float64{}
	for name, expected := range map[string]func(i int) float64{
		"true_y":  func(i int) float64 { return y[i-1] + odometry[i] },
		"gps_x":   func(i int) float64 { return x[i] },
		"range":   func(i int) float64 { return math.Hypot(x[i], y[i]) },
		"bearing": func(i int) float64 { return math.Atan2(y[i], x[i]) },
	} {
		for i, value := range robot.Col(name).Float() {
			if i > 0 && !math.IsNaN(value) {
				noises[name] = append(noises[name], math.Remainder(value-expected(i), 2*math.Pi))
			}
		}
	}
	for name, want := range map[string]float64{"true_y": RobotOdometrySD, "gps_x": RobotPositionSD, "range": RobotRangeSD, "bearing": RobotBearingSD} {
		if mean, sd := stat.MeanStdDev(noises[name], nil); math.Abs(mean) > 0.03*want || math.Abs(sd-want) > 0.03*want {
			t.Errorf("the noise of %s is %v ± %v, want 0 ± %v", name, mean, sd, want)
		}
	}
	if share := float64(len(noises["gps_x"])) / steps; math.Abs(share-50.0/62) > 0.04 {
		t.Errorf("the sensor works %v of the time", share)
	}
}

func TestTheRobotFollowsItsSeed(t *testing.T) {
	text := func(seed int) string { return fmt.Sprint(SimulateRobot(20, seed).Records()) }
	if first := text(1); first != text(1) || first == text(2) {
		t.Error("the seed does not decide the frame")
	}
	if SimulateRobot(0, 1).Err == nil {
		t.Error("a drive of no steps was accepted")
	}
}
