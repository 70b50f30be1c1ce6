package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
)

const (
	maxTitleRows = 20
	separators   = "separated by commas, semicolons or tabs"
)

// headerTest returns nil for the column names of a header. For others, it says how far off they are, and why.
type headerTest func(names []string) (distance int, fault error)

// openTable returns the header's cells, and a reader that stands below them.
func openTable(in io.Reader, b bounds, test headerTest) (*records, []string, error) {
	start, all, err := text(in, b)
	if err != nil {
		return nil, nil, err
	}
	separator, titles, err := findHeader(start, b, test)
	if err != nil {
		return nil, nil, err
	}
	records := newRecords(all, separator, b)
	for range titles {
		_, _ = records.next() // findHeader has seen these.
	}
	cells, err := records.next()
	return records, cells, err
}

// findHeader looks for the first row that is a header under some separator, and counts the rows above it.
// If there is none, the error is about the row that comes closest.
func findHeader(start []byte, b bounds, test headerTest) (separator rune, titles int, err error) {
	closest, err := test(nil)
	if bytes.HasPrefix(start, []byte("+--")) {
		err = errors.New("this is a table for the screen: add -f csv to the openstack command")
	}
	line := 1
	for _, separator := range ",;\t" {
		records := newRecords(bytes.NewReader(start), separator, b)
		for titles := range maxTitleRows + 1 {
			cells, fault := records.next()
			switch _, malformed := errors.AsType[*csv.ParseError](fault); {
			case malformed || errors.Is(fault, io.EOF): // a title need not be good CSV
				continue
			case fault != nil:
				return 0, 0, fault
			case len(cells) > b.columns:
				return 0, 0, fmt.Errorf("line %d: more than %d columns, which is the limit", records.line, b.columns)
			}
			distance, fault := test(columnNames(cells))
			if fault == nil {
				return separator, titles, nil
			}
			if distance < closest {
				closest, line, err = distance, records.line, fault
			}
		}
	}
	return 0, 0, fmt.Errorf("line %d: %w", line, err)
}
