package law

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// excludes reports whether y is outside the support, whatever the arguments that are not constant.
func (l *Law) excludes(y float64, args []*formula.Expr) bool {
	within, isConstant := l.fill(l.within, args, formula.Number(y)).Constant()
	return isConstant && within == 0
}

// CheckValue refuses a value that the law cannot give. It is slow.
func (l *Law) CheckValue(y float64, args []*formula.Expr) error {
	if !l.excludes(y, args) {
		return nil
	}
	return fmt.Errorf("%v is outside the range of the %s distribution, %s", y, l.Name, l.rangeInWords(args))
}

func (l *Law) rangeInWords(args []*formula.Expr) string {
	argument := func(i int) string {
		if value, isConstant := args[i].Constant(); isConstant {
			return fmt.Sprint(value)
		}
		return l.Args[i].Name
	}
	switch {
	case l.Support == Positive && l.excludes(0, args):
		return "which is the numbers above 0"
	case l.Support == Positive:
		return "which is 0 and above"
	case l.Support == UnitInterval:
		return "which is the numbers strictly between 0 and 1"
	case l.Support == Interval:
		return fmt.Sprintf("which is from %s to %s", argument(0), argument(1))
	case l.Support == Counts && l.Args[0].domain == count:
		return "which is the whole numbers from 0 to " + argument(0)
	case l.Support == Counts && l.excludes(2, args):
		return "which is 0 and 1"
	case l.Support == Counts:
		return "which is the whole numbers from 0"
	}
	return "which is " + argument(0) + " alone"
}
