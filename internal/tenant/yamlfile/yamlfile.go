// Package yamlfile reads YAML that people type: keys in any letter case, and errors that name a line and a key.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// maxKeys bounds a mapping, since the library compares each of its keys with every other.
const maxKeys = 100

// Document returns the root of the one document in data that is not empty.
func Document(data []byte) (*yaml.Node, error) {
	root := &yaml.Node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, fmt.Errorf("not valid YAML: %s; look for a tab, a non-breaking space, a ``` or text that needs quotes",
				strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if content := document.Content[0]; !Empty(content) {
			if !Empty(root) {
				return nil, fmt.Errorf("line %d: a second YAML document starts; a file holds one", document.Line)
			}
			root = content
		}
	}
}

// Empty reports that a key was left out or has no value.
func Empty(node *yaml.Node) bool { return node.IsZero() || node.ShortTag() == "!!null" }

// Decode sets the fields of the struct at out that the mapping has keys for, and leaves the others as they are.
// After an error, the fields before the one at fault are set.
func Decode(mapping *yaml.Node, out any) error {
	if Empty(mapping) {
		return nil
	}
	target := reflect.ValueOf(out).Elem()
	var keys []string
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(target.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
			keys, fields[key] = append(keys, key), target.FieldByIndex(field.Index)
		}
	}
	if mapping.ShortTag() != "!!map" || len(mapping.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: expected \"key: value\" lines, with keys from: %s", mapping.Line, strings.Join(keys, ", "))
	}
	var written map[string]yaml.Node
	if err := mapping.Decode(&written); err != nil {
		if typed, ok := errors.AsType[*yaml.TypeError](err); ok {
			return errors.New(typed.Errors[0])
		}
		return fmt.Errorf("line %d: %w", mapping.Line, err)
	}

	values := map[string]*yaml.Node{}
	var badKey error
	for _, spelling := range slices.Sorted(maps.Keys(written)) {
		key, value := strings.ToLower(strings.TrimSpace(spelling)), written[spelling]
		if !slices.Contains(keys, key) {
			badKey = fmt.Errorf("line %d: unknown key %.60q; use one of: %s", value.Line, spelling, strings.Join(keys, ", "))
		} else if values[key] != nil {
			badKey = fmt.Errorf("line %d: %s is given twice", value.Line, key)
		}
		values[key] = &value
	}
	for _, key := range keys {
		if value := values[key]; value != nil && !Empty(value) {
			if wanted := set(fields[key], value); wanted != "" {
				return fmt.Errorf("line %d: %s must be %s", value.Line, key, wanted)
			}
		}
	}
	return badKey
}

// set stores value in field, or else says what the field takes.
func set(field reflect.Value, value *yaml.Node) (wanted string) {
	var text string
	_ = value.Decode(&text) // What is not a scalar stays empty, and so is no number.
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	isAmount := err == nil && number >= 0 && number <= math.MaxInt32

	switch field := field.Addr().Interface().(type) {
	case **int: // The library would cut off a fraction, and read 010 as 8.
		if !isAmount || number != math.Trunc(number) {
			return "a whole number, not negative"
		}
		*field = new(int(number))
	case *float64:
		if !isAmount {
			return "a number, not negative"
		}
		*field = number
	case *time.Duration:
		*field, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if isAmount {
			*field = time.Duration(number * float64(time.Second))
		} else if err != nil || *field < 0 {
			return "a number of seconds, or a duration such as 90s or 1h30m"
		}
	case *[]string:
		var list []string
		if text != "" {
			list = []string{text}
		} else if value.Decode(&list) != nil {
			return "a list of names, such as [a, b]"
		}
		*field = list
	case *[]yaml.Node:
		if value.Decode(field) != nil {
			return `a list: start each item with "- "`
		}
	default:
		if value.Decode(field) != nil {
			return "text: put it in quotes, or on indented lines after |"
		}
	}
	return ""
}
