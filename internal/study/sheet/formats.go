package sheet

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
)

var (
	// workbooks are how .xlsx and .ods start, then .xls, and then the flat XML forms.
	workbooks = []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "<?xml "}
	// screenTable is a border or a row, which may stand below the command that printed it.
	screenTable = regexp.MustCompile(`(?m)^\s*(\+-[-+]*\+|\|.*\|.*\|)\s*$`)

	jsonList   = regexp.MustCompile(`(?m)^\s*\[\s*(\{\s*"|\]\s*\z)`)
	jsonObject = regexp.MustCompile(`^\s*\{\s*"`)
	yamlList   = regexp.MustCompile(`^(\s*([#%$` + "`" + `]|---).*\n)*\s*-\s+\S.*:`)
)

// otherFormat names the format of a file that has no CSV header, or returns nil.
func otherFormat(start []byte) error {
	switch {
	case slices.ContainsFunc(workbooks, func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) }):
		return errors.New(`this is a spreadsheet's own format, such as .xlsx, .xls or .ods, or a .zip file: ` +
			`open it, and save the sheet that you need as "CSV UTF-8"`)
	case screenTable.Match(start):
		return errors.New("this is a table for the screen, whose cells may be cut or wrapped: " +
			"add -f csv to the openstack command, and send its output to a file")
	}
	return nil
}
