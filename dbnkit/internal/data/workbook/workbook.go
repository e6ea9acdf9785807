// Package workbook turns a sheet of an xlsx file into CSV, with its values rather than what it displays.
package workbook

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Limits on a workbook, which is held in memory whole.
const (
	MaxUnzippedBytes = 1 << 30
	MaxCells         = 1 << 26
)

// sheet is the cells of one sheet, as the file stores them.
type sheet struct {
	book     *excelize.File
	name     string
	rows     [][]string
	calendar calendar
}

// ToCSV writes a sheet, row for row. With no name it takes the only visible sheet that has cells.
func ToCSV(w io.Writer, source io.Reader, name string) error {
	book, err := excelize.OpenReader(source, excelize.Options{RawCellValue: true, UnzipSizeLimit: MaxUnzippedBytes, UnzipXMLSizeLimit: MaxUnzippedBytes})
	if err != nil {
		return fmt.Errorf("it cannot be read as an xlsx workbook: %w", err)
	}
	defer book.Close()
	s, err := choose(book, name)
	if err != nil {
		return err
	}
	if err := s.write(w); err != nil {
		return fmt.Errorf("sheet %q: %w", s.name, err)
	}
	return nil
}

func choose(book *excelize.File, name string) (*sheet, error) {
	names := book.GetSheetList()
	if name != "" && !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }) {
		return nil, fmt.Errorf("there is no sheet %q %s", name, phrase.Choices(name, "sheets", names))
	}
	var chosen *sheet
	for _, candidate := range names {
		visible, _ := book.GetSheetVisible(candidate) // the name is the book's own
		if !strings.EqualFold(candidate, name) && (name != "" || !visible) {
			continue
		}
		rows, err := book.GetRows(candidate, excelize.Options{RawCellValue: true})
		switch {
		case err != nil:
			return nil, fmt.Errorf("sheet %q: %w", candidate, err)
		case len(rows) == 0:
		case chosen != nil:
			return nil, fmt.Errorf("several sheets have cells; name one of %s (--sheet)", phrase.List(names))
		default:
			chosen = &sheet{book: book, name: candidate, rows: rows}
		}
	}
	if chosen == nil {
		return nil, errors.New("the sheet is empty")
	}
	return chosen, nil
}

func (s *sheet) write(w io.Writer) (err error) {
	width := len(slices.MaxFunc(s.rows, func(a, b []string) int { return len(a) - len(b) }))
	if float64(width)*float64(len(s.rows)) > MaxCells {
		return fmt.Errorf("its %d rows and %d columns make more than %d cells, which is the limit", len(s.rows), width, MaxCells)
	}
	s.calendar, err = newCalendar(s.book)
	if err != nil {
		return err
	}
	for row, stored := range s.rows {
		s.rows[row] = make([]string, width)
		for column, text := range stored {
			cell, _ := excelize.CoordinatesToCellName(column+1, row+1) // they come from the sheet
			s.rows[row][column], err = s.value(cell, text)
			if err != nil {
				return fmt.Errorf("cell %s: %w", cell, err)
			}
		}
	}
	if err := s.fillMerged(); err != nil {
		return err
	}
	return csv.NewWriter(w).WriteAll(s.rows)
}

// value tells dates and truths from the numbers that they are stored as.
func (s *sheet) value(cell, stored string) (string, error) {
	if stored == "" {
		return "", s.checkComputed(cell)
	}
	number, isNumber := frame.ParseNumber(stored)
	if !isNumber {
		return stored, nil
	}
	style, err := s.book.GetCellStyle(s.name, cell)
	shown := s.calendar.shownBy(style)
	if err != nil || shown == asNumber && stored != "0" && stored != "1" {
		return stored, err
	}
	kind, err := s.book.GetCellType(s.name, cell)
	switch {
	case kind == excelize.CellTypeBool:
		return fmt.Sprint(number == 1), err
	case shown != asNumber && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber):
		return s.calendar.text(number, shown), err
	}
	return stored, err
}

// checkComputed refuses a formula that a script wrote and no spreadsheet has run, which would pass for a missing value.
func (s *sheet) checkComputed(cell string) error {
	formula, err := s.book.GetCellFormula(s.name, cell)
	if err != nil || formula == "" {
		return err
	}
	kind, err := s.book.GetCellType(s.name, cell)
	if err != nil || kind == excelize.CellTypeFormula { // its result is an empty text
		return err
	}
	return errors.New("its formula has no stored result; open the file in a spreadsheet and save it")
}

// fillMerged repeats a cell down the rows that it spans, as an id beside its sequence does.
func (s *sheet) fillMerged() error {
	merged, err := s.book.GetMergeCells(s.name, true)
	if err != nil {
		return err
	}
	for _, cells := range merged {
		column, top, startErr := excelize.CellNameToCoordinates(cells.GetStartAxis())
		right, bottom, endErr := excelize.CellNameToCoordinates(cells.GetEndAxis())
		if err := errors.Join(startErr, endErr); err != nil {
			return err
		}
		for row := top; row < min(bottom, len(s.rows)) && column == right && column <= len(s.rows[0]); row++ {
			s.rows[row][column-1] = s.rows[top-1][column-1]
		}
	}
	return nil
}
