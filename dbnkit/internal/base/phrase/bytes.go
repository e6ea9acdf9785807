package phrase

import (
	"fmt"
	"math"
)

// Bytes writes an amount of memory to three digits.
func Bytes(n float64) string {
	if math.IsInf(n, 1) {
		return "over 1e308 bytes"
	}
	size := n
	for _, unit := range []string{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", "ZiB", "YiB"} {
		if size < 999.5 {
			return fmt.Sprintf("%.3g %s", size, unit)
		}
		size /= 1024
	}
	return fmt.Sprintf("%.3g bytes", n)
}
