package oslolog

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A template is a Python format string, such as "%(msecs)03d %(message)s".
type template []segment

// A segment is plain text, or a key and the fmt verb to print its value with.
type segment struct{ text, key string }

var placeholder = regexp.MustCompile(`%%|%\((\w+)\)([-0 +]*\d{0,3}(?:\.\d{1,3})?)([a-z])`)

func parseTemplate(format string) template {
	var t template
	end := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(format, -1) {
		t = append(t, segment{text: format[end:at[0]]})
		end = at[1]
		switch {
		case at[2] < 0:
			t = append(t, segment{text: "%"})
		case format[at[6]] == 'f':
			t = append(t, segment{"%" + format[at[4]:at[5]] + "f", format[at[2]:at[3]]})
		default:
			t = append(t, segment{"%" + format[at[4]:at[5]] + "v", format[at[2]:at[3]]})
		}
	}
	return append(t, segment{text: format[end:]})
}

func (t template) expand(out []byte, value func(key string) any) []byte {
	for _, s := range t {
		if s.key == "" {
			out = append(out, s.text...)
		} else {
			out = fmt.Appendf(out, s.text, value(s.key))
		}
	}
	return out
}

// A dateFormat is a strftime format.
type dateFormat string

var dateLayouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'b': "Jan", 'B': "January", 'd': "02", 'e': "_2", 'j': "002", 'a': "Mon", 'A': "Monday",
	'H': "15", 'I': "03", 'p': "PM", 'M': "04", 'S': "05", 'z': "-0700", 'Z': "MST", 'F': time.DateOnly, 'T': time.TimeOnly, '%': "%",
}

func (d dateFormat) format(t time.Time) string {
	var out strings.Builder
	for i := 0; i < len(d); i++ {
		if d[i] == '%' && i+1 < len(d) && dateLayouts[d[i+1]] != "" {
			i++
			out.WriteString(t.Format(dateLayouts[d[i]]))
		} else {
			out.WriteByte(d[i])
		}
	}
	return out.String()
}
