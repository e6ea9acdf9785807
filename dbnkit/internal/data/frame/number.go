package frame

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/go-gota/gota/series"
)

// appendFloat keeps whole numbers, such as ids and times, free of exponents.
func appendFloat(dst []byte, x float64) []byte {
	if size := math.Abs(x); size >= 1 && size < 1e21 {
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

// ParseNumber reads a decimal number. Unlike strconv, it refuses hexadecimal,
// underscores and words.
func ParseNumber(text string) (float64, bool) {
	if text == "" {
		return 0, false
	}
	for i := range len(text) {
		if b := text[i]; b > '9' && b != 'e' && b != 'E' {
			return 0, false
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// parseInt reads an integer that prints back as the same text.
func parseInt(text string) (int, bool) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || digits[0]-'0' > 9 || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	x, err := strconv.Atoi(text)
	return x, err == nil
}

// isCode reports whether digits are an id such as 007, which a number would change.
func isCode(text string) bool { return len(text) > 1 && text[0] == '0' && text[1]-'0' <= 9 }

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for k := range powers[1:] {
		powers[k+1] = 5 * powers[k]
	}
	return powers
}()

// parseDecimal is the fast way to read the usual cell: a sign, at most 19
// significant digits and a decimal mark. It rounds exactly as strconv does, and
// gives up at anything else. With strconv, a table of long numbers takes twice as long to read.
func parseDecimal(text string, mark byte) (x float64, places int, ok bool) {
	digits := strings.TrimPrefix(text, "-")
	var mantissa uint64
	i := 0
	for ; i < len(digits) && digits[i]-'0' <= 9; i++ {
		mantissa = 10*mantissa + uint64(digits[i]-'0')
	}
	if i == 0 || i > 15 || isCode(digits) || i < len(digits) && digits[i] != mark {
		return 0, 0, false
	}
	fraction := digits[min(i+1, len(digits)):]
	places = len(fraction)
	if mantissa == 0 {
		for i = 0; fraction != "" && fraction[0] == '0'; {
			fraction = fraction[1:]
		}
	}
	if i+len(fraction) > 19 || places >= len(powersOfFive) {
		return 0, 0, false
	}
	for ; len(fraction) >= 8; fraction = fraction[8:] {
		eight, ok := eightDigits(word(fraction))
		if !ok {
			return 0, 0, false
		}
		mantissa = 1e8*mantissa + eight
	}
	for i := range len(fraction) {
		digit := fraction[i] - '0'
		if digit > 9 {
			return 0, 0, false
		}
		mantissa = 10*mantissa + uint64(digit)
	}
	x = overPowerOfTen(mantissa, places)
	if len(digits) < len(text) {
		x = -x
	}
	return x, places, true
}

// eightDigits adds up digits in pairs, then fours, then all eight.
func eightDigits(w uint64) (uint64, bool) {
	digits := w - '0'*eachByte
	if (digits|(digits+0x76*eachByte))&(0x80*eachByte) != 0 {
		return 0, false
	}
	digits = (digits*10 + digits>>8) & 0x00ff_00ff_00ff_00ff
	digits = (digits*100 + digits>>16) & 0x0000_ffff_0000_ffff
	return (digits*10_000 + digits>>32) & 0xffff_ffff, true
}

// overPowerOfTen returns mantissa/10^k, rounded once.
func overPowerOfTen(mantissa uint64, k int) float64 {
	twoToThe := func(n int) float64 { return math.Float64frombits(uint64(1023+n) << 52) }
	five := powersOfFive[k]
	if mantissa|five < 1<<53 || mantissa == 0 {
		return float64(int64(mantissa)) / float64(int64(five)) * twoToThe(-k)
	}
	// A quotient of over 60 bits, whose last bit stands for any remainder.
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(five)
	quotient, remainder := bits.Div64(mantissa<<up>>2, mantissa<<up<<62, five<<down)
	return float64(int64(quotient|min(remainder, 1))) * twoToThe(down-up-62-k)
}

// parseWritten reads a number with the given decimal mark, and perhaps with its
// thousands set apart by the other mark, a no-break space or an apostrophe.
func parseWritten(text string, mark byte, thousands bool) (float64, bool) {
	text = width.Narrow.String(text) // as Chinese and Japanese keyboards type digits
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + rest
	}
	if thousands {
		text = ungroup(text, mark)
	}
	if mark == ',' {
		if strings.Contains(text, ".") {
			return 0, false
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	x, ok := ParseNumber(text)
	longID := ok && math.Abs(x) >= 1<<53 && !strings.ContainsAny(text, ".eE") && text != string(appendFloat(nil, x))
	return x, ok && !longID && !isCode(text)
}

// ungroup drops the marks between thousands, if they stand where they should.
func ungroup(text string, mark byte) string {
	end := strings.IndexByte(text, mark)
	if end < 0 {
		end = len(text)
	}
	digits := strings.TrimLeft(text[:end], "+-")
	for _, between := range []string{string(rune('.' + ',' - mark)), "\u00a0", "\u202f", "'", "’"} {
		if !strings.Contains(digits, between) {
			continue
		}
		groups := strings.Split(digits, between)
		first, ok := parseInt(groups[0])
		if !ok || first < 1 || first > 999 || slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 }) {
			break
		}
		return text[:end-len(digits)] + strings.Join(groups, "") + text[end:]
	}
	return text
}

// Number returns a cell as a finite number, or NaN if it is missing.
func (c *Column) Number(row int) (float64, error) {
	switch c.Kind {
	case series.Float:
		if cell := c.Floats[row]; !cell.NA && math.IsInf(cell.Value, 0) {
			return 0, c.Fault(row, "%v is not a finite number", cell.Value)
		} else if !cell.NA {
			return cell.Value, nil
		}
	case series.Int:
		if cell := c.Ints[row]; !cell.NA {
			return float64(cell.Value), nil
		}
	case series.Bool:
		if cell := c.Bools[row]; !cell.NA && cell.Value {
			return 1, nil
		} else if !cell.NA {
			return 0, nil
		}
	case series.String:
		text := c.Text(row)
		if x, ok := ParseNumber(strings.TrimSpace(text)); ok {
			return x, nil
		} else if x, ok := ParseTruth(text); ok && c.amongTruths(row) {
			return float64(x), nil
		} else if !slices.Contains(missingSpellings[:universalSpellings], text) {
			return 0, c.notNumber(row)
		}
	}
	return math.NaN(), nil
}

// Numbers returns the Number of each row.
func (c *Column) Numbers() ([]float64, error) {
	numbers := make([]float64, c.Len())
	for row := range numbers {
		x, err := c.Number(row)
		if err != nil {
			return nil, err
		}
		numbers[row] = x
	}
	return numbers, nil
}

// ParseTruth reads true as 1 and false as 0, in any letter case.
func ParseTruth(text string) (int, bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}

// amongTruths tells a column of True and False from one such cell that strayed
// among numbers, by the nearest filled cell on each side.
func (c *Column) amongTruths(row int) bool {
	for _, direction := range []int{-1, 1} {
		other := row + direction
		for other >= 0 && other < c.Len() && IsMissing(c.Text(other)) {
			other += direction
		}
		if other < 0 || other == c.Len() {
			continue
		}
		if _, ok := ParseTruth(c.Text(other)); !ok {
			return false
		}
	}
	return true
}

// notNumber blames the cell that made a column text, which may lie past cells
// that a reader would have understood.
func (c *Column) notNumber(row int) error {
	for stray := row; stray < c.Len(); stray++ {
		text := strings.TrimSpace(c.Text(stray))
		_, withPoint := parseWritten(text, '.', true)
		_, withComma := parseWritten(text, ',', true)
		if !withPoint && !withComma && !isCode(text) && !IsMissing(text) {
			row = stray
			break
		}
	}
	text := c.Text(row)
	if _, withComma := parseWritten(text, ',', true); withComma || strings.Contains(text, ",") && strings.Trim(text, "+-.,0123456789") == "" {
		return c.Fault(row, "the comma in %.60q may mark decimals or thousands; read the file with ReadCSV and Decimal (--decimal) set to the decimal mark", text)
	}
	return c.Fault(row, "%.60q is not a finite number; a missing value is empty, NA or NaN, or what Missing (--missing) names", text)
}
