package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes = 256 << 20
	maxName  = 255 // nova's limit
)

// kind is what tells a hosts file from a VMs file.
type kind struct {
	what     string
	limit    int
	optional []string
	// rules are optional too, but an inventory may have long used their names, or names like them, for columns of its own.
	rules []string
	// lenient makes a note of a rule that cannot be read, and no error.
	lenient bool
}

// parse calls item once for each row, and its result once for each name that the row gives.
func parse[T any](path string, in io.Reader, k kind, item func(*row) func(string) T) (items []T, notes []string, err error) {
	var (
		records *csv.Reader
		columns *header
	)
	data, err := text(in)
	if err == nil {
		records, columns, err = findHeader(data, k)
	}
	if err == nil {
		items, err = parseRows(records, columns, item)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return items, columns.notes(filepath.Base(path)), nil
}

func parseRows[T any](records *csv.Reader, k *header, item func(*row) func(string) T) ([]T, error) {
	var items []T
	lineOf := map[string]int{}
	for {
		cells, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if blank(cells) {
			continue
		}
		r := row{header: k, cells: cells}
		r.line, _ = records.FieldPos(0)
		name, count, named := r.name(), r.whole("count", 1), item(&r)
		if r.err != nil {
			return nil, r.err
		}
		if int64(len(items))+count > int64(k.limit) {
			return nil, fmt.Errorf("line %d: more than %d %s, which is the limit", r.line, k.limit, k.what)
		}
		for i := range int(count) {
			full := name
			if r.text("count") != "" {
				full += "-" + strconv.Itoa(i+1)
			}
			if first, repeated := lineOf[full]; repeated {
				return nil, fmt.Errorf("line %d: the name %q is already on line %d", r.line, full, first)
			}
			lineOf[full] = r.line
			items = append(items, named(full))
		}
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("no %s below the header", k.what)
	}
	return items, k.tolerated("group", k.groups.check())
}

// text returns the file as UTF-8. A byte-order mark may say that it is UTF-16.
func text(in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxBytes:
		return nil, fmt.Errorf("larger than %d MB, which is the limit", maxBytes>>20)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New(`not UTF-8 text: save it as "CSV UTF-8"`)
	}
	// encoding/csv knows CRLF, but not the lone CR of "CSV (Macintosh)".
	if bytes.IndexByte(data, '\n') < 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, nil
}

func newReader(data []byte, separator rune) *csv.Reader {
	records := csv.NewReader(bytes.NewReader(data))
	records.Comma = separator
	records.FieldsPerRecord = -1
	records.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	records.ReuseRecord = true
	return records
}

func blank(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}
