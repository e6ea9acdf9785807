// Package workbook turns a sheet of an xlsx file into CSV, with its values rather than what it displays.
package workbook

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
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

	decimalComma bool
}

// CSV is the text of a sheet, row for row. It is a frame.NumberSource.
type CSV struct {
	source  io.Reader
	name    string
	decimal byte
	text    *bytes.Buffer // nil until the first Read
}

// NewCSV takes, with no name, the only visible sheet that has cells.
func NewCSV(source io.Reader, name string) *CSV { return &CSV{source: source, name: name} }

// SetDecimal gives the mark that stored numbers are written with.
func (c *CSV) SetDecimal(mark byte) { c.decimal = mark }

func (c *CSV) Read(p []byte) (int, error) {
	if c.text == nil {
		c.text = bytes.NewBufferString("\ufeff") // the mark overrules an Encoding that was meant for other files
		if err := task.Guard(c.convert); err != nil {
			return 0, err
		}
	}
	return c.text.Read(p)
}

func (c *CSV) convert() error {
	book, err := excelize.OpenReader(c.source, excelize.Options{RawCellValue: true, UnzipSizeLimit: MaxUnzippedBytes, UnzipXMLSizeLimit: MaxUnzippedBytes})
	if err != nil {
		return fmt.Errorf("it cannot be read as an xlsx workbook: %w", err)
	}
	defer book.Close()
	s, err := choose(book, c.name)
	if err != nil {
		return err
	}
	s.decimalComma = c.decimal == ','
	if err := s.write(c.text); err != nil {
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
	for column := range width {
		s.dropMidnights(column)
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
	spelled := s.spell(stored, number)
	if err != nil || shown == asNumber && spelled == stored && stored != "0" && stored != "1" {
		return stored, err // its type, which is slow to find, would change nothing
	}
	kind, err := s.book.GetCellType(s.name, cell)
	switch {
	case kind == excelize.CellTypeBool:
		return fmt.Sprint(number == 1), err
	case kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber:
		return stored, err
	case shown != asNumber:
		return s.calendar.text(number, shown), err
	}
	return spelled, err
}

// spell gives a fraction its shortest form, since Excel stores the id 1.1 as 1.1000000000000001.
func (s *sheet) spell(stored string, number float64) string {
	if !strings.Contains(stored, ".") {
		return stored
	}
	text := fmt.Sprint(number)
	if s.decimalComma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

// dropMidnights makes dates of a column whose time stamps are all at midnight, which
// is how pandas saves dates. As time stamps they would put dt in seconds.
func (s *sheet) dropMidnights(column int) {
	var midnights []int
	for row, cells := range s.rows {
		if !stampPattern.MatchString(cells[column]) {
			continue
		}
		if !strings.HasSuffix(cells[column], midnight) {
			return
		}
		midnights = append(midnights, row)
	}
	for _, row := range midnights {
		s.rows[row][column] = strings.TrimSuffix(s.rows[row][column], midnight)
	}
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
