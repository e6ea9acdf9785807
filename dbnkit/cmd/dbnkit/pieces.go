package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// rowsAtATime bounds the memory of a result, whose rows may be far wider than the data's.
func rowsAtATime(m *dbnkit.Model) int {
	const cells = 1 << 18
	width := 0
	for _, node := range m.Nodes() {
		width += max(2, len(node.States), 2*len(node.Columns))
	}
	return max(1, cells/width)
}

// rowRange shares the frame's cells, which Gota's Subset would copy.
func rowRange(df dataframe.DataFrame, first, end int) dataframe.DataFrame {
	columns, err := frame.View(df)
	if err != nil {
		return dataframe.DataFrame{Err: err}
	}
	for i := range columns {
		columns[i] = columns[i].Slice(first, end)
	}
	return columns.Gota()
}

// piece is some rows of a table, or the error that ends it: io.EOF if all went well.
type piece struct {
	rows dataframe.DataFrame
	err  error
}

// pieces reads the next piece while the last is worked on.
func pieces(j *job, reader pieceReader) <-chan piece {
	arrivals := make(chan piece)
	ended := j.Context().Done()
	go func() {
		for next := (piece{}); next.err == nil; {
			next.rows, next.err = reader.Next()
			select {
			case arrivals <- next:
			case <-ended:
				return
			}
		}
	}()
	return arrivals
}

// boundGarbage keeps the heap from doubling between collections when many sequences
// fill it. Their records hold no pointers, so collecting more often is cheap.
func boundGarbage() {
	const garbageBytes, leastPercent, usualPercent = 12 << 20, 10, 100
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > garbageBytes && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(max(leastPercent, int(usualPercent*garbageBytes/live[0].Value.Uint64())))
	}
}

// inParts passes on up to most of a piece's rows at a time, until the job is cancelled.
func (p piece) inParts(j *job, most int, use func(dataframe.DataFrame) error) error {
	err := p.err
	for first := 0; first < p.rows.Nrow() && err == nil; first += most {
		if err = j.Context().Err(); err == nil {
			err = use(rowRange(p.rows, first, min(first+most, p.rows.Nrow())))
		}
	}
	return err
}

// eachPiece passes on a whole table, and shows how far it has come.
func eachPiece(j *job, arrivals <-chan piece, most int, use func(dataframe.DataFrame) error) error {
	progress := task.Start(j.Context(), j.Name(), j.showProgress)
	defer progress.Finish()
	for rows := 0; ; {
		select {
		case next := <-arrivals:
			if errors.Is(next.err, io.EOF) {
				return nil
			} else if err := next.inParts(j, most, use); err != nil {
				return err
			}
			rows += next.rows.Nrow()
		case <-j.Context().Done():
		}
		progress.Stage(fmt.Sprintf("%s: %d rows", j.Name(), rows), 0)
		if err := progress.Err(); err != nil {
			return err
		}
	}
}
