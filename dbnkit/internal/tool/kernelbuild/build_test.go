package kernelbuild

import (
	"strings"
	"testing"
)

// The tests of package kernel build the whole kernel and run it.

var here = Module{Dir: "."}

func TestPatchRefusesOtherSource(t *testing.T) {
	if _, err := patch([]byte("package main")); err == nil || !strings.Contains(err.Error(), "v0.7.5") {
		t.Error(err)
	}
}

func TestTablesIgnoreOrderAndSkipGenerics(t *testing.T) {
	first, err := here.tables(t.Context(), []string{"sync", "io"})
	if err != nil {
		t.Fatal(err)
	}
	second, err := here.tables(t.Context(), []string{"io", "sync", "io"})
	if err != nil || string(first) != string(second) {
		t.Errorf("the tables differ: %v", err)
	}
	for name, want := range map[string]bool{`"OnceFunc"`: true, `"OnceValue"`: false, `"int:2"`: true, "_Locker struct": true} {
		if strings.Contains(string(first), name) != want {
			t.Errorf("%s: want present = %v", name, want)
		}
	}
}

func TestTablesNameAPackageThatCannotLoad(t *testing.T) {
	if _, err := here.tables(t.Context(), []string{"./missing"}); err == nil || !strings.Contains(err.Error(), "cannot link ./missing") {
		t.Error(err)
	}
}
