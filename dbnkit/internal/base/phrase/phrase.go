// Package phrase words the parts that many error messages share.
package phrase

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// List quotes names, cutting a long list short.
func List(names []string) string {
	const most = 30
	if len(names) == 0 {
		return "none"
	}
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// Choices follows a complaint about an unknown name with the nearest known
// one, if any is close, and the whole list.
func Choices(unknown, what string, known []string) string {
	hint := ""
	if name := Nearest(unknown, known); name != "" {
		hint = fmt.Sprintf("did you mean %q? ", name)
	}
	return fmt.Sprintf("(%sthe %s are %s)", hint, what, List(known))
}

// Nearest returns the known name that unknown is likeliest a slip for, or "" if none is close.
func Nearest(unknown string, known []string) string {
	nearest, best := "", min(3, 1+len(unknown)/3)+1
	for _, name := range known {
		if max(len(name), len(unknown)) > 100 {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(unknown)); d < best && d < len(name) {
			nearest, best = name, d
		}
	}
	return nearest
}

// Lagged writes a parent: its name, and for a lag above 0 "name[t-k]".
func Lagged(name string, lag int) string {
	if lag == 0 {
		return name
	}
	return fmt.Sprintf("%s[t-%d]", name, lag)
}
