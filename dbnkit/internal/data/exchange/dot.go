package exchange

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// DOT writes the graph for Graphviz. Discrete nodes are boxes, observed ones
// are shaded, static ones have two outlines, and an arc from the past is dashed.
func DOT(net *network.Network) []byte {
	text := bytes.NewBufferString("digraph dbn {\n  node [fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n")
	for i, v := range net.Variables {
		fmt.Fprintf(text, "  n%d [label=%s", i, dotText(v.Name))
		if v.Discrete() {
			text.WriteString(", shape=box")
		} else if v.Input {
			text.WriteString(", shape=plaintext")
		}
		if v.Observed {
			text.WriteString(", style=filled, fillcolor=gray90")
		}
		if v.Static {
			text.WriteString(", peripheries=2")
		}
		text.WriteString("];\n")
	}
	for i, v := range net.Nodes() {
		declared := v.Declared()
		for _, p := range net.Families[declared[len(declared)-1]].Parents {
			fmt.Fprintf(text, "  n%d -> n%d", p.Variable, i)
			if p.Lag > 0 {
				fmt.Fprintf(text, ` [label=" t-%d", style=dashed]`, p.Lag)
			}
			text.WriteString(";\n")
		}
	}
	return append(text.Bytes(), "}\n"...)
}

// Graphviz expands backslash codes and HTML entities even within quotes.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(text string) string {
	return `"` + dotEscapes.Replace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)) + `"`
}
