package explain

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// A file of decisions is this line, and then a line of JSON for each Record.
const (
	headerFormat = `{"crossfill_decisions":%d}`
	fileVersion  = 1
	// mostLineBytes has room for a request of some 10,000 servers. A larger record stays in memory only.
	mostLineBytes = 1 << 20
	// fileBytes bounds each of the two files.
	fileBytes = 16 << 20
)

var (
	header     = fmt.Sprintf(headerFormat+"\n", fileVersion)
	errDamaged = errors.New("it cannot be read")
)

// parse visits the records whose line has the text, and returns the length of the whole lines.
// A last line with no end is no damage: a full disk or a power cut leaves one.
func parse(file io.Reader, text string, visit func(*Record)) (whole int64, err error) {
	in := bufio.NewReaderSize(file, mostLineBytes)
	for number := 1; ; number++ {
		line, err := in.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull) || whole > fileBytes:
			return whole, fmt.Errorf("%w: it, or its line %d, is too long", errDamaged, number)
		case errors.Is(err, io.EOF) && (number > 1 || bytes.HasPrefix([]byte(header), line)):
			return whole, nil
		case err != nil && !errors.Is(err, io.EOF):
			return whole, err
		case number == 1 && string(line) != header:
			return whole, wrongHeader(line)
		case number > 1 && bytes.Contains(line, []byte(text)):
			var r Record
			if json.Unmarshal(line, &r) != nil || r.Outcome == "" {
				return whole, fmt.Errorf("%w: line %d is not a decision", errDamaged, number)
			}
			visit(&r)
		}
		whole += int64(len(line))
	}
}

func wrongHeader(line []byte) error {
	var version int
	if _, err := fmt.Sscanf(string(line), headerFormat, &version); err == nil && version > fileVersion {
		return fmt.Errorf("%w: it is of version %d, and this crossfill reads version %d", errDamaged, version, fileVersion)
	}
	return fmt.Errorf("%w: it does not start as a file of decisions does", errDamaged)
}
