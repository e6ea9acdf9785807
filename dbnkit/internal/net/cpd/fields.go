package cpd

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// allowOnly refuses fields that the kind would otherwise silently drop.
func allowOnly(s model.CPD, allowed ...string) error {
	kind := s.Kind
	s.Kind, s.Parents, s.Learning = "", nil, model.Learning{}
	value := reflect.ValueOf(s)
	for _, field := range reflect.VisibleFields(value.Type()) {
		if !field.Anonymous && !value.FieldByIndex(field.Index).IsZero() && !slices.Contains(allowed, field.Name) {
			return fmt.Errorf("a %s distribution takes no %q here", kind, strings.ToLower(field.Name))
		}
	}
	return nil
}

func checkSize(factors ...int) error {
	cells := 1.0
	for _, factor := range factors {
		cells *= float64(factor)
	}
	if cells > MaxCells {
		return fmt.Errorf("the distribution needs %.3g numbers, and the limit is %d", cells, MaxCells)
	}
	return nil
}

func checkVector(name string, xs []float64, n int) error {
	if len(xs) != n {
		return fmt.Errorf("%s has %d numbers and needs %d", name, len(xs), n)
	}
	for _, x := range xs {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("%s holds %v", name, x)
		}
	}
	return nil
}

// flatten checks a matrix and copies it into row-major order.
func flatten(name string, matrix [][]float64, rows, columns int) ([]float64, error) {
	if len(matrix) != rows {
		return nil, fmt.Errorf("%s has %d rows and needs %d, each of %d numbers", name, len(matrix), rows, columns)
	}
	for i, row := range matrix {
		if err := checkVector(fmt.Sprintf("row %d of %s", i+1, name), row, columns); err != nil {
			return nil, err
		}
	}
	return slices.Concat(matrix...), nil
}

// unflatten copies a row-major matrix into rows.
func unflatten(flat []float64, columns int) [][]float64 {
	if len(flat) == 0 {
		return nil
	}
	return slices.Collect(slices.Chunk(slices.Clone(flat), columns))
}

// settle checks that probs is a distribution. A sum that is off by rounding in
// a file is mended; one that is right to float precision keeps every bit.
func settle(probs []float64) error {
	sum := 0.0
	for _, p := range probs {
		if !(p >= 0) {
			return fmt.Errorf("%v is not a probability", p)
		}
		sum += p
	}
	if math.Abs(sum-1) > 1e-6 {
		return fmt.Errorf("the probabilities sum to %.8g, not 1", sum)
	}
	if math.Abs(sum-1) > 1e-12+float64(len(probs))*0x1p-52 {
		for i := range probs {
			probs[i] /= sum
		}
	}
	return nil
}
