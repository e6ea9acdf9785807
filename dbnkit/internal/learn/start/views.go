package start

// view is how a guess looks at the children of a hidden chain.
type view int

const (
	eachStep    view = iota
	localMeans       // for states that overlap, but last
	localShapes      // for states that differ in more than their means
	someColumns      // for states that only a few of the columns show
	views
)

// viewed describes each step by its neighbours too, if the guess's view asks for that.
func (s *Guess) viewed(p points, states int) points {
	switch s.view {
	case localMeans:
		return p.blurred([]float64{1, 2, 3, 2, 1})
	case localShapes:
		cells := newPoints(p.len(), min(3*states, 32))
		for step, cell := range s.cluster(p, cells.dim, nil) {
			cells.at(step)[cell] = 1
		}
		return cells.blurred([]float64{1, 2, 3, 4, 5, 4, 3, 2, 1})
	case someColumns:
		return s.stretched(p)
	}
	return p
}

// stretched weighs the columns at random, so that clusters may form along any of them.
func (s *Guess) stretched(p points) points {
	weights := make([]float64, p.dim)
	for d := range weights {
		weights[d] = s.rng.ExpFloat64()
	}
	stretched := newPoints(p.len(), p.dim)
	for at, x := range p.values {
		stretched.values[at] = x * weights[at%p.dim]
	}
	return stretched
}
