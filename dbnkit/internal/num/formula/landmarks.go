package formula

// Landmarks returns parts of the expression near whose zeros it may have a peak of any
// narrowness, as a function of the marked slots. A peak needs an operation that turns,
// such as a square, and lies where a sum or a slot under it changes sign. A monotone
// expression has none.
func (e *Expr) Landmarks(marked func(slot int) bool) []*Expr {
	parts := postorder([]*Expr{e})
	varies := map[*Expr]bool{}
	var turning []*Expr
	for _, part := range parts {
		varying := 0
		for _, arg := range part.args {
			if varies[arg] {
				varying++
			}
		}
		varies[part] = varying > 0 || part.op == "slot" && marked(part.slot)
		sum := part.op == "+" || part.op == "-"
		if varying > 1 && (!sum || !part.Affine(marked)) || varying == 1 && turns[part.op] {
			turning = append(turning, part)
		}
	}
	var landmarks []*Expr
	for _, part := range postorder(turning) {
		if varies[part] && (part.op == "slot" || part.op == "+" || part.op == "-" || part.op == "sin" || part.op == "cos") {
			landmarks = append(landmarks, part)
		}
	}
	return landmarks
}

// turns marks the functions that need not be monotone in one argument.
var turns = map[string]bool{"abs": true, "pow": true, "hypot": true, "cosh": true, "sin": true, "cos": true, "tan": true, "atan2": true, "lgamma": true}
