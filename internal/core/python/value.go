// Package python reads and prints values as Python does. nova's filters
// compare the text of a value, so "True" and "4.0" are part of its contract.
package python

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// Kind is a Python type.
type Kind uint8

// The types that JSON can carry.
const (
	None Kind = iota
	Bool
	Int
	Float
	String
	List
	Dict
)

// Value is a Python value. Values are comparable, and the zero Value is None.
type Value struct {
	Kind Kind
	// Number is that of a Bool, an Int or a Float.
	Number float64
	// Text is that of a String, or the JSON of a List or a Dict.
	Text string
}

// BoolOf returns a Bool.
func BoolOf(b bool) Value {
	if b {
		return Value{Kind: Bool, Number: 1}
	}
	return Value{Kind: Bool}
}

// IntOf returns an Int.
func IntOf(n int64) Value { return Value{Kind: Int, Number: float64(n)} }

// FloatOf returns a Float.
func FloatOf(f float64) Value { return Value{Kind: Float, Number: f} }

// StringOf returns a String.
func StringOf(s string) Value { return Value{Kind: String, Text: s} }

// Loads is json.loads, except that bad JSON gives None.
func Loads(text string) Value {
	var v Value
	if json.Unmarshal([]byte(text), &v) != nil {
		return Value{}
	}
	return v
}

// UnmarshalJSON reads any JSON value.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	switch text := string(data); text[0] {
	case 'n':
		*v = Value{}
	case 't', 'f':
		*v = BoolOf(text[0] == 't')
	case '[':
		*v = Value{Kind: List, Text: text}
	case '{':
		*v = Value{Kind: Dict, Text: text}
	case '"':
		*v = Value{Kind: String}
		err = json.Unmarshal(data, &v.Text)
	default:
		*v = Value{Kind: Int}
		if strings.ContainsAny(text, ".eE") {
			v.Kind = Float
		}
		v.Number, err = strconv.ParseFloat(text, 64)
	}
	return err
}

// IsNumber reports whether arithmetic takes the value.
func (v Value) IsNumber() bool { return v.Kind == Bool || v.Kind == Int || v.Kind == Float }

// Truth is bool(v).
func (v Value) Truth() bool {
	if v.Kind == List || v.Kind == Dict {
		return strings.TrimSpace(v.Text[1:len(v.Text)-1]) != ""
	}
	return v.Number != 0 || v.Text != ""
}

// Get returns a Dict's value for the key. Anything else gives None.
func (v Value) Get(key string) Value {
	var members map[string]Value
	if v.Kind != Dict || json.Unmarshal([]byte(v.Text), &members) != nil {
		return Value{}
	}
	return members[key]
}

// Items returns a List's items. Anything else has none.
func (v Value) Items() []Value {
	var items []Value
	if v.Kind != List || json.Unmarshal([]byte(v.Text), &items) != nil {
		return nil
	}
	return items
}

// String is str(v).
func (v Value) String() string {
	if v.Kind == String {
		return v.Text
	}
	return v.repr()
}

func (v Value) repr() string {
	switch v.Kind {
	case Bool:
		if v.Truth() {
			return "True"
		}
		return "False"
	case Int:
		return strconv.FormatFloat(v.Number, 'f', 0, 64)
	case Float:
		return floatRepr(v.Number)
	case String:
		return stringRepr(v.Text)
	case List, Dict:
		return containerRepr(v.Text)
	}
	return "None"
}

func floatRepr(f float64) string {
	if size := math.Abs(f); size >= 1e16 || size != 0 && size < 1e-4 {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func stringRepr(s string) string {
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		return strconv.Quote(s)
	}
	quoted := strconv.Quote(s)
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
}

// containerRepr rewrites valid JSON token by token, which keeps the order of a Dict's keys.
func containerRepr(text string) string {
	var out strings.Builder
	for text != "" {
		length := 1
		switch c := text[0]; c {
		case ' ', '\t', '\r', '\n':
		case '[', ']', '{', '}':
			out.WriteByte(c)
		case ',', ':':
			out.WriteString(text[:1] + " ")
		case '"':
			for ; text[length] != '"'; length++ {
				if text[length] == '\\' {
					length++
				}
			}
			length++
			out.WriteString(Loads(text[:length]).repr())
		default:
			length = strings.IndexAny(text, ",]}")
			out.WriteString(Loads(text[:length]).repr())
		}
		text = text[length:]
	}
	return out.String()
}
