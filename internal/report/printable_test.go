package report

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNoFormatSteersATerminal(t *testing.T) {
	const controls = "\x1b\a\b\r\x00\x7f\u009b"
	const name = controls + "=é\n1"
	table := Table{Title: name, Header: []string{name}, Notes: []string{name}}
	table.Add(name)
	got := map[Format]string{}
	for _, format := range []Format{AsTable, AsCSV, AsJSON} {
		var out strings.Builder
		if err := format.Print(&out, table, name); err != nil || strings.ContainsAny(out.String(), controls) {
			t.Errorf("%s: %q, %v", format, out.String(), err)
		}
		got[format] = out.String()
	}
	if want := "'=é 1\n\"'=é\n1\"\n"; got[AsCSV] != want {
		t.Errorf("CSV is %q, want %q", got[AsCSV], want)
	}
	var decoded string
	if err := json.Unmarshal([]byte(got[AsJSON]), &decoded); err != nil || decoded != name {
		t.Errorf("JSON gives back %q, %v", decoded, err)
	}
}
