package packed

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestLedgerIsAnOrderedMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var ledger Ledger
	var order []string
	want := map[string][]byte{}
	for round := range 40_000 {
		id := strconv.Itoa(rng.IntN(7000))[1:]
		number, record := ledger.Find(id)
		if old, known := want[id]; known != (number >= 0) || !bytes.Equal(record, old) {
			t.Fatalf("round %d: %q has number %d and record %v, want %v", round, id, number, record, old)
		}
		if number >= 0 && rng.IntN(10) < round/5000%2*8 {
			ledger.Delete(number)
			delete(want, id)
			order = slices.DeleteFunc(order, func(other string) bool { return other == id })
			continue
		}
		if want[id] = bytes.Repeat([]byte{byte(round)}, rng.IntN(1<<rng.IntN(10))); number < 0 {
			order = append(order, id)
		}
		ledger.Put(number, id, want[id])
	}
	var got []string
	for id := range ledger.All() {
		got = append(got, id)
	}
	if !slices.Equal(got, order) || ledger.Len() != len(order) {
		t.Errorf("got %d ids %q, want %q", ledger.Len(), got, order)
	}
}
