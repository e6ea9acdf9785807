package packed

import (
	"hash/maphash"
	"iter"
	"slices"
)

// pageEntries is how many neighbours share storage.
const pageEntries = 64

var seed = maphash.MakeSeed()

// Ledger maps ids to records, in order of first appearance, for about 25 bytes
// more than they hold. The zero Ledger is empty.
type Ledger struct {
	pages []*page
	// index has, by linear probing, 1 + an id's number. The bits that numbers do not reach have some of its hash.
	index            []uint32
	entries, deleted int
	latest           int // the number that Find last gave
	entry            []byte
}

// page has entries side by side. Each is an id and a record, or nothing if deleted.
type page struct {
	text   []byte
	bounds [pageEntries + 1]int
}

// at returns nil for the record of an entry that is not there.
func (l *Ledger) at(number int) (id, record []byte) {
	if number >= l.entries {
		return nil, nil
	}
	p, slot := l.pages[number/pageEntries], number%pageEntries
	r := Reader{Bytes: p.text[p.bounds[slot]:p.bounds[slot+1]]}
	id = r.Text()
	if r.Failed {
		return nil, nil
	}
	return id, r.Rest()
}

// Len returns the number of ids.
func (l *Ledger) Len() int { return l.entries - l.deleted }

// place returns where a hash's probes start, and its mark in the index.
func (l *Ledger) place(hash uint64) (at, mark, mask uint32) {
	mask = uint32(len(l.index) - 1)
	return uint32(hash) & mask, uint32(hash>>32) &^ mask, mask
}

// Find returns an id's number, which lasts until a Delete, and its record, which
// lasts until any change. They are -1 and nil for an unknown id.
func (l *Ledger) Find(id string) (number int, record []byte) {
	// A log often visits its sequences in the same order, round after round.
	if own, record := l.at(l.latest + 1); record != nil && string(own) == id {
		l.latest++
		return l.latest, record
	}
	if l.index == nil {
		return -1, nil
	}
	for at, mark, mask := l.place(maphash.String(seed, id)); l.index[at] != 0; at = (at + 1) & mask {
		if l.index[at]&^mask != mark {
			continue
		}
		number = int(l.index[at]&mask) - 1
		if own, record := l.at(number); record != nil && string(own) == id {
			l.latest = number
			return number, record
		}
	}
	return -1, nil
}

// Put copies in the record of an id, given the number that Find has for it.
func (l *Ledger) Put(number int, id string, record []byte) {
	if number < 0 {
		number = l.add(id)
	}
	l.entry = append(AppendText(l.entry[:0], id), record...)
	l.pages[number/pageEntries].replace(number%pageEntries, l.entry)
}

func (p *page) replace(slot int, entry []byte) {
	first, end := p.bounds[slot], p.bounds[slot+1]
	growth := len(entry) - (end - first)
	if growth == 0 {
		copy(p.text[first:], entry)
		return
	}
	if size := len(p.text) + growth; size > cap(p.text) || size < cap(p.text)/8 {
		// The later neighbours are likely to grow alike.
		spare := min(3*size, max(size/64, growth*(pageEntries-1-slot)))
		p.text = append(slices.Grow([]byte(nil), max(len(p.text), size+spare)), p.text...)
	}
	p.text = slices.Replace(p.text, first, end, entry...)
	for later := slot + 1; later <= pageEntries; later++ {
		p.bounds[later] += growth
	}
}

func (l *Ledger) add(id string) (number int) {
	if l.entries%pageEntries == 0 {
		l.pages = append(l.pages, &page{})
	}
	if 5*(l.entries+1) > 4*len(l.index) {
		l.index = make([]uint32, max(8, 2*len(l.index)))
		for number := range l.entries {
			if id, record := l.at(number); record != nil {
				l.link(maphash.Bytes(seed, id), number)
			}
		}
	}
	l.link(maphash.String(seed, id), l.entries)
	l.entries++
	return l.entries - 1
}

func (l *Ledger) link(hash uint64, number int) {
	at, mark, mask := l.place(hash)
	for l.index[at] != 0 {
		at = (at + 1) & mask
	}
	l.index[at] = mark | uint32(number+1)
}

// Delete removes an entry. The rest are numbered anew once half are gone.
func (l *Ledger) Delete(number int) {
	l.pages[number/pageEntries].replace(number%pageEntries, nil)
	l.deleted++
	if 2*l.deleted <= l.entries {
		return
	}
	var rest Ledger
	for id, record := range l.All() {
		rest.Put(-1, id, record)
	}
	*l = rest
}

// All yields each id and its record, in order.
func (l *Ledger) All() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for number := range l.entries {
			if id, record := l.at(number); record != nil && !yield(string(id), record) {
				return
			}
		}
	}
}
