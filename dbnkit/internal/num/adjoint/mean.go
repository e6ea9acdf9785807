package adjoint

import "slices"

// Run is consecutive steps that share the gains of the last Condition. Its rows have no padding.
type Run struct {
	Steps int
	// Means has the mean before the first step, and then the filtered mean of each.
	Means []float64
	// Offsets has a row of the transition's for each step. BackMeans puts there the derivatives by them.
	Offsets []float64
	// Residuals has a row for each step of each reading less its offset. Means puts
	// there the innovations, and BackMeans the derivatives by the offsets.
	Residuals []float64
}

// Means filters the means, and returns the part of the log-likelihood that depends on the readings' values.
func (s *Step) Means(run Run) float64 {
	n, width := s.N, len(s.Readings)
	if n == 1 && width == 1 && len(s.present) == 1 {
		return s.scalarMeans(run)
	}
	squares := 0.0
	for t := range run.Steps {
		prev, mean := run.Means[t*n:][:n], run.Means[(t+1)*n:][:n]
		s.multiply(mean, prev, s.Weights, s.transposed)
		addScaled(mean, 1, run.Offsets[t*n:])
		for _, r := range s.present {
			innovation := &run.Residuals[t*width+r.index]
			*innovation -= dot(mean, r.Weights)
			addScaled(mean, *innovation, r.gain)
			squares += *innovation * r.precision * *innovation
		}
	}
	return -squares / 2
}

// multiply sets dst to matrix·vector. The vector kernel pays only from a few columns on.
func (s *Step) multiply(dst, vector, matrix, transposed []float64) {
	if s.N > 3 {
		s.Apply(s.vector, nil, vector, transposed)
		copy(dst, s.vector)
		return
	}
	for i := range dst {
		dst[i] = dot(vector, matrix[i*s.Stride:])
	}
}

// BackMeans turns the derivatives by the last mean of a run, whose log-likelihood has
// the given weight, into those by the mean before it.
func (s *Step) BackMeans(by *Derivatives, run Run, weight float64) {
	n, width := s.N, len(s.Readings)
	for _, r := range s.present {
		r.count += weight * float64(run.Steps)
	}
	if n == 1 && width == 1 && len(s.present) == 1 {
		by.Mean[0] = s.backScalarMeans(by.Mean[0], run, weight)
		return
	}
	byMean, mean := by.Mean[:n], s.other[:n]
	for t := run.Steps - 1; t >= 0; t-- {
		copy(mean, run.Means[(t+1)*n:])
		for _, r := range slices.Backward(s.present) {
			innovation := run.Residuals[t*width+r.index]
			byOffset := weight*innovation*r.precision - dot(byMean, r.gain)
			for i := range mean {
				mean[i] -= innovation * r.gain[i]
				r.byGain[i] += innovation * byMean[i]
				r.ByWeights[i] += byOffset * mean[i]
				byMean[i] += byOffset * r.Weights[i]
			}
			r.squares += weight * innovation * innovation
			run.Residuals[t*width+r.index] = byOffset
		}
		byOffsets := run.Offsets[t*n:][:n]
		copy(byOffsets, byMean)
		s.AddOuter(s.ByWeights, 1, byOffsets, run.Means[t*n:])
		s.multiply(byMean, byOffsets, s.transposed, s.Weights)
	}
}

// scalarMeans is Means for one state and one reading, in registers.
func (s *Step) scalarMeans(run Run) float64 {
	r := s.present[0]
	gain, loading := r.gain[0], r.Weights[0]
	kept := 1 - gain*loading
	carry, seen := kept*s.Weights[0], loading*s.Weights[0]
	mean, squares := run.Means[0], 0.0
	for t, offset := range run.Offsets[:run.Steps] {
		residual := run.Residuals[t]
		innovation := residual - loading*offset - seen*mean
		mean = carry*mean + (kept*offset + gain*residual)
		run.Residuals[t] = innovation
		run.Means[t+1] = mean
		squares += innovation * innovation
	}
	return -squares * r.precision / 2
}

func (s *Step) backScalarMeans(byMean float64, run Run, weight float64) float64 {
	r := s.present[0]
	gain, loading, pull := r.gain[0], r.Weights[0], weight*r.precision
	kept := 1 - gain*loading
	var byGain, byLoading, byWeight, squares float64
	for t := run.Steps - 1; t >= 0; t-- {
		innovation := run.Residuals[t]
		byOffset := pull*innovation - gain*byMean
		byPredicted := kept*byMean + loading*pull*innovation
		byGain += innovation * byMean
		byLoading += byOffset * (run.Means[t+1] - gain*innovation)
		byWeight += byPredicted * run.Means[t]
		squares += innovation * innovation
		run.Residuals[t] = byOffset
		run.Offsets[t] = byPredicted
		byMean = s.Weights[0] * byPredicted
	}
	r.byGain[0] += byGain
	r.ByWeights[0] += byLoading
	r.squares += weight * squares
	s.ByWeights[0] += byWeight
	return byMean
}
