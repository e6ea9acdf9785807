package dbnkit

import (
	"fmt"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/packed"
	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/stepping"
)

// streamSequences holds every sequence packed, since most of them are idle.
type streamSequences struct {
	// records has for each id a trail and then, if the stream has an engine, a track.
	records packed.Ledger
	bulk    map[string][]stepping.Checkpoint
	// track is the one sequence that is unpacked.
	track stepping.Track
}

// pushRoom is what a push gathers before it changes anything, kept for the next.
type pushRoom struct {
	piece           timeline.Piece
	changes         []sequenceChange // by the piece's sequences
	tracks, records []byte
}

// roomRows is the largest push whose room is worth keeping.
const roomRows = 1 << 17

type sequenceChange struct {
	number int    // in the ledger
	track  []byte // as it was, and once filtered as it will be
	bulk   []stepping.Checkpoint
	end    int // of the new record
}

func splitRecord(record []byte) (trail timeline.Trail, track []byte) {
	if record == nil {
		return trail, nil
	}
	r := packed.Reader{Bytes: record}
	trail = timeline.ReadTrail(&r)
	return trail, r.Rest()
}

// find looks up the next sequence of a piece.
func (s *Stream) find(id string) timeline.Trail {
	number, record := s.sequences.records.Find(id)
	trail, track := splitRecord(record)
	s.room.changes = append(s.room.changes, sequenceChange{number: number, track: track})
	return trail
}

// unpack returns a sequence's track, which lasts until the next call.
func (s *Stream) unpack(id string, track []byte) (*stepping.Track, error) {
	return &s.sequences.track, s.sequences.track.Unpack(s.call.net, track, s.sequences.bulk[id])
}

// trackOf is unpack for a sequence that is not being pushed to.
func (s *Stream) trackOf(id string) (*stepping.Track, error) {
	_, record := s.sequences.records.Find(id)
	_, track := splitRecord(record)
	return s.unpack(id, track)
}

// stage notes the track that a sequence will have.
func (r *pushRoom) stage(change *sequenceChange, track *stepping.Track) {
	first := len(r.tracks)
	change.bulk = track.Bulk()
	r.tracks = track.Pack(r.tracks, change.bulk == nil)
	change.track = r.tracks[first:]
}

// commit moves each sequence of a piece past it.
func (s *Stream) commit(piece *timeline.Piece) {
	all, room := &s.sequences, &s.room
	// The piece's trails lie in the ledger, so all are read before it changes.
	room.records = room.records[:0]
	for i := range piece.IDs {
		room.records = append(piece.AppendTrail(room.records, i, max(s.keep, timeline.TrailRows)), room.changes[i].track...)
		room.changes[i].end = len(room.records)
	}
	first := 0
	for i, id := range piece.IDs {
		change := &room.changes[i]
		all.records.Put(change.number, id, room.records[first:change.end])
		first = change.end
		if change.bulk != nil {
			all.bulk[strings.Clone(id)] = change.bulk // the id may be part of a whole file's text
		}
	}
	s.Rows, s.Settled = s.Rows+s.columns.Rows(), piece.Settled()
	s.SequenceColumn, s.TimeColumn = nameOf(piece.Sequence), nameOf(piece.Time)
	clear(room.changes)
	if piece.Steps() > roomRows {
		*room = pushRoom{}
	}
}

func (s *Stream) trails() *timeline.Trails {
	count := s.sequences.records.Len()
	all := &timeline.Trails{Sequence: s.SequenceColumn, Time: s.TimeColumn, IDs: make([]string, 0, count), Trails: make([]timeline.Trail, 0, count)}
	for id, record := range s.sequences.records.All() {
		trail, _ := splitRecord(record)
		all.IDs, all.Trails = append(all.IDs, id), append(all.Trails, trail)
	}
	return all
}

// End forgets a sequence, to free its memory. Later rows with its id start a new
// one. If there is no sequence column, the id is "".
func (s *Stream) End(id string) error {
	return s.do("End", func() error { return s.forget(id) })
}

func (s *Stream) forget(id string) error {
	number, _ := s.sequences.records.Find(id)
	if number < 0 {
		return fmt.Errorf("the stream has no sequence %q %s", id, phrase.Choices(id, "sequences", s.trails().IDs))
	}
	s.sequences.records.Delete(number)
	delete(s.sequences.bulk, id)
	return nil
}
