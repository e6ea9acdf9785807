package model_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

// damage replaces each part of a JSON value in turn with odd ones, and calls try on the whole.
func damage(part any, set func(any), try func()) {
	odd := []any{-1, 0, 1e300, 1e9, "", "x[t-1]", []any{}, []any{[]any{}}, map[string]any{}}
	switch part := part.(type) {
	case []any:
		if len(part) > 0 {
			odd = append(odd, part[1:], append(part[:1:1], part...))
			damage(part[0], func(x any) { part[0] = x }, try)
		}
		for i := 1; i < len(part); i++ {
			if _, isObject := part[i].(map[string]any); isObject {
				damage(part[i], func(x any) { part[i] = x }, try)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(part)) {
			kept := part[key]
			delete(part, key)
			try()
			part[key] = kept
			damage(kept, func(x any) { part[key] = x }, try)
		}
	}
	for _, x := range odd {
		set(x)
		try()
	}
	set(part)
}

// Changing bytes seldom keeps JSON well formed, so this reaches what the fuzz test is slow to.
func TestDamagedModelsAreRefusedOrWork(t *testing.T) {
	for name, text := range savedFiles(t) {
		var file any
		dbnkit.Check(json.Unmarshal([]byte(text), &file))
		obs, _ := dbnkit.ReadCSV("testdata/" + name + ".csv")
		damage(file, func(x any) { file = x }, func() {
			damaged, _ := json.Marshal(file)
			m, err := dbnkit.ParseModel(damaged)
			if err != nil {
				return
			}
			scores, scoreErr := dbnkit.Score(m, obs)
			_, fitErr := dbnkit.Fit(m, obs, dbnkit.MaxIter(1), dbnkit.StandardErrors(false))
			if strings.Contains(fmt.Sprint(scoreErr, fitErr), "internal error") || scoreErr == nil && math.IsNaN(scores.Col("loglik").Sum()) {
				t.Errorf("%v, %v, %v from %s", scores.Records(), scoreErr, fitErr, damaged)
			}
		})
	}
}
