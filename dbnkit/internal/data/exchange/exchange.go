// Package exchange reads and writes the model files of other tools: GeNIe's
// XDSL, BIF in one slice or pyAgrum's two, and Graphviz's DOT. What a format holds and
// dbnkit does not, or the reverse, is refused by name.
package exchange

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/modelfile"
	"github.com/dbnkit/dbn/dbnkit/model"
)

var startsAsBIF = regexp.MustCompile(`^(?s:\s|//[^\r\n]*|/\*.*?\*/)*(network|variable)\b`)

// Parse reads a model in the format that its first characters show.
func Parse(text []byte) (model.Declaration, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	switch start := bytes.TrimSpace(text); {
	case err != nil:
		return model.Declaration{}, err
	case bytes.HasPrefix(start, []byte("<")):
		return parseXDSL(text)
	case startsAsBIF.Match(start[:min(len(start), 1<<16)]):
		return parseBIF(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	}
	return modelfile.Parse(text)
}

func parseProbabilities(texts []string) ([]float64, error) {
	probs := make([]float64, len(texts))
	for i, text := range texts {
		var ok bool
		probs[i], ok = frame.ParseNumber(text)
		if !ok {
			return nil, fmt.Errorf("%.60q is not a probability", text)
		}
	}
	return probs, nil
}

// mendRounding rescales a row that another tool wrote with few digits.
func mendRounding(row []float64) []float64 {
	if sum := floats.Sum(row); math.Abs(sum-1) > 1e-7 && math.Abs(sum-1) < 2e-3 {
		floats.Scale(1/sum, row)
	}
	return row
}
