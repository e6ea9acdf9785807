package formula

import (
	"regexp"
	"strings"
)

// Quoted writes a name for a formula, in backquotes if it needs them.
func Quoted(name string) string {
	if namePattern.FindString(name) == name {
		return name
	}
	return "`" + name + "`"
}

var notInNames = regexp.MustCompile(`[^\pL\pN\pM.]+`)

// Identifier joins words into a name that needs no quotes.
func Identifier(words ...string) string {
	name := notInNames.ReplaceAllString(strings.Join(words, "_"), "_")
	if !namePattern.MatchString(name) {
		return "_" + name
	}
	return name
}
