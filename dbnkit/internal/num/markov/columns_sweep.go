package markov

// sweep is the recursion of Columns in either direction:
//
//	messages[j][t] = Σ_i messages[i][t-direction] weights[i][t-direction] matrix[i,j][t+lag]
//
// It runs from the step after from up to last, and stops early where the weighted message sums to under floor.
type sweep struct {
	messages, weights, matrix  [][]float64
	from, last, direction, lag int
	floor                      float64
}

// sweep returns the last step that it filled. Up to four states stay in registers.
func (c *Columns) sweep(s sweep) int {
	mask := -1
	if len(s.matrix[0]) == 1 {
		mask = 0
	}
	switch len(s.messages) {
	case 2:
		return s.two(mask)
	case 3:
		return s.three(mask)
	case 4:
		return s.four(mask)
	}
	return s.many(mask, c.vector)
}

func (s *sweep) many(mask int, weighted []float64) int {
	for t := s.from; ; {
		total := 0.0
		for i := range weighted {
			weighted[i] = s.messages[i][t] * s.weights[i][t]
			total += weighted[i]
		}
		if t == s.last || t != s.from && total < s.floor {
			return t
		}
		t += s.direction
		at := (t + s.lag) & mask
		for j, message := range s.messages {
			sum := 0.0
			for i, v := range weighted {
				sum += v * s.matrix[i*len(weighted)+j][at]
			}
			message[t] = sum
		}
	}
}

// alike returns four columns of one length, which spares the loops their checks of bounds. The last is repeated if need be.
func alike(columns [][]float64) (a, b, c, d []float64) {
	a = columns[0]
	last := len(columns) - 1
	return a, columns[1][:len(a)], columns[min(2, last)][:len(a)], columns[min(3, last)][:len(a)]
}

func (s *sweep) two(mask int) int {
	m0, m1, _, _ := alike(s.messages)
	w0, w1, _, _ := alike(s.weights)
	a00, a01, a10, a11 := alike(s.matrix)
	t := s.from
	v0, v1 := m0[t]*w0[t], m1[t]*w1[t]
	for {
		t += s.direction
		at := (t + s.lag) & mask
		p0 := v0*a00[at] + v1*a10[at]
		p1 := v0*a01[at] + v1*a11[at]
		m0[t], m1[t] = p0, p1
		v0, v1 = p0*w0[t], p1*w1[t]
		if t == s.last || v0+v1 < s.floor {
			return t
		}
	}
}

func (s *sweep) three(mask int) int {
	m0, m1, m2, _ := alike(s.messages)
	w0, w1, w2, _ := alike(s.weights)
	a00, a01, a02, a10 := alike(s.matrix)
	a11, a12, a20, a21 := alike(s.matrix[4:])
	a22 := s.matrix[8]
	t := s.from
	v0, v1, v2 := m0[t]*w0[t], m1[t]*w1[t], m2[t]*w2[t]
	for {
		t += s.direction
		at := (t + s.lag) & mask
		p0 := v0*a00[at] + v1*a10[at] + v2*a20[at]
		p1 := v0*a01[at] + v1*a11[at] + v2*a21[at]
		p2 := v0*a02[at] + v1*a12[at] + v2*a22[at]
		m0[t], m1[t], m2[t] = p0, p1, p2
		v0, v1, v2 = p0*w0[t], p1*w1[t], p2*w2[t]
		if t == s.last || v0+v1+v2 < s.floor {
			return t
		}
	}
}

func (s *sweep) four(mask int) int {
	m0, m1, m2, m3 := alike(s.messages)
	w0, w1, w2, w3 := alike(s.weights)
	var a [16]float64
	t := s.from
	v0, v1, v2, v3 := m0[t]*w0[t], m1[t]*w1[t], m2[t]*w2[t], m3[t]*w3[t]
	for {
		t += s.direction
		if mask != 0 || t == s.from+s.direction {
			for k, column := range s.matrix[:len(a)] {
				a[k] = column[(t+s.lag)&mask]
			}
		}
		p0 := (v0*a[0] + v1*a[4]) + (v2*a[8] + v3*a[12])
		p1 := (v0*a[1] + v1*a[5]) + (v2*a[9] + v3*a[13])
		p2 := (v0*a[2] + v1*a[6]) + (v2*a[10] + v3*a[14])
		p3 := (v0*a[3] + v1*a[7]) + (v2*a[11] + v3*a[15])
		m0[t], m1[t], m2[t], m3[t] = p0, p1, p2, p3
		v0, v1, v2, v3 = p0*w0[t], p1*w1[t], p2*w2[t], p3*w3[t]
		if t == s.last || (v0+v1)+(v2+v3) < s.floor {
			return t
		}
	}
}
