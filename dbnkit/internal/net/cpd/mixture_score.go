package cpd

// Coordinates implements Tunable. The column of a share is its component.
func (m *Mixture) Coordinates() []Coordinate {
	components, _ := m.chart().coordinates(m.Cases)
	return append(m.shares.Coordinates(), components...)
}

// ScoreSize implements Tunable: the shares' score, then the components'.
func (m *Mixture) ScoreSize() int {
	normals := m.normals()
	return m.shares.ScoreSize() + len(normals)*normalScoreSize(normals)
}

// AddScore implements Tunable.
func (m *Mixture) AddScore(score []float64, stats Stats) {
	split := m.shares.ScoreSize()
	m.shares.AddScore(score[:split], m.shareCounts(stats))
	addNormalScores(score[split:], m.normals(), stats.Moments)
}

// AddPriorScore implements Tunable.
func (m *Mixture) AddPriorScore(score []float64, prior Prior) {
	m.shares.AddPriorScore(score, Prior{})
	score = score[m.shares.ScoreSize():]
	size := len(score) / (len(m.Layers) * m.Cases)
	for c, shares := range m.Shares {
		for k := range shares {
			m.rules.addPriorScore(score[(k*m.Cases+c)*size:], &m.Layers[k].Normals[c], prior)
		}
	}
}

// AddFreeGradient implements Tunable.
func (m *Mixture) AddFreeGradient(gradient, free, score []float64, at CPD, prior Prior) {
	split := len(m.shares.Free())
	m.shares.AddFreeGradient(gradient[:split], free[:split], score[:m.shares.ScoreSize()], at.(*Mixture).shares, prior)
	m.chart().addFreeGradient(gradient[split:], free[split:], score[m.shares.ScoreSize():], prior)
}

// LogJacobian implements Tunable.
func (m *Mixture) LogJacobian(gradient, free []float64) float64 {
	split := len(m.shares.Free())
	return m.shares.LogJacobian(gradient[:split], free[:split]) + m.chart().logJacobian(gradient[split:], free[split:])
}
