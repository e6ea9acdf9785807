package formula

// Smoothness says how abruptly an expression can change, from best to worst.
type Smoothness int

// The kinds of smoothness.
const (
	Unrelated Smoothness = iota // it reads no marked slot
	Smooth
	Kinked  // its slope can jump
	Stepped // its value can jump
)

// SmoothnessIn judges the expression as a function of the marked slots.
func (e *Expr) SmoothnessIn(marked func(slot int) bool) Smoothness {
	known := map[*Expr]Smoothness{}
	var judge func(*Expr) Smoothness
	judge = func(e *Expr) Smoothness {
		worst, ok := known[e]
		if e.op == "slot" && marked(e.slot) {
			return Smooth
		} else if ok {
			return worst
		}
		for _, arg := range e.args {
			worst = max(worst, judge(arg))
		}
		switch {
		case worst == Unrelated:
		case e.op == "if" && judge(e.args[0]) != Unrelated:
			worst = Stepped
		default:
			worst = max(worst, abrupt[e.op])
		}
		known[e] = worst
		return worst
	}
	return judge(e)
}

var abrupt = map[string]Smoothness{
	"abs": Kinked, "min": Kinked, "max": Kinked,
	"==": Stepped, "<": Stepped, "<=": Stepped, ">": Stepped, ">=": Stepped,
	"sign": Stepped, "floor": Stepped, "ceil": Stepped, "round": Stepped, "mod": Stepped, "wrap": Stepped,
}
