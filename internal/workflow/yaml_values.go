package workflow

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// decodeKeys fills the struct that out points to from a mapping. Unlike the
// library's strict mode it ignores the case of keys, and its errors name keys,
// not Go types. Fields that come before the one at fault are filled.
func decodeKeys(node *yaml.Node, what string, out any) error {
	if node = resolve(node); isEmpty(node) {
		return nil
	}
	target := reflect.ValueOf(out).Elem()
	var keys []string
	var fields []reflect.Value
	for _, field := range reflect.VisibleFields(target.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
			keys, fields = append(keys, key), append(fields, target.FieldByIndex(field.Index))
		}
	}
	// The library compares every key with every other, so refuse a huge mapping first.
	if node.Kind != yaml.MappingNode || len(node.Content) > 200 {
		return fmt.Errorf("line %d: %s must be a mapping with keys from: %s", node.Line, what, strings.Join(keys, ", "))
	}
	var written map[string]yaml.Node
	if err := node.Decode(&written); err != nil {
		if typed, ok := errors.AsType[*yaml.TypeError](err); ok {
			return errors.New(typed.Errors[0])
		}
		return fmt.Errorf("line %d: %w", node.Line, err)
	}

	values := make([]*yaml.Node, len(keys))
	var keyErr error
	for _, key := range slices.Sorted(maps.Keys(written)) {
		switch i := slices.Index(keys, strings.ToLower(strings.TrimSpace(key))); {
		case i < 0:
			keyErr = fmt.Errorf("line %d: unknown key %.60q; %s takes: %s", keyLine(node, key), key, what, strings.Join(keys, ", "))
		case values[i] != nil:
			keyErr = fmt.Errorf("line %d: the key %q is given twice", keyLine(node, key), keys[i])
		default:
			values[i] = new(written[key])
		}
	}
	for i, value := range values {
		if value != nil && value.Decode(fields[i].Addr().Interface()) != nil {
			return fmt.Errorf("line %d: %s must be %s", value.Line, keys[i], describe(fields[i]))
		}
	}
	return keyErr
}

func keyLine(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i].Line
		}
	}
	return mapping.Line
}

func describe(field reflect.Value) string {
	switch field.Interface().(type) {
	case *seconds:
		return "a number of seconds, or a duration such as 90s or 1h30m"
	case *whole, *int:
		return "a whole number"
	case *bool:
		return "true or false"
	case []string:
		return "a list, such as [a, b]"
	default:
		return "text; put it in quotes, or on indented lines after |"
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool {
	return node.IsZero() || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// whole refuses the fractions that the library would cut off.
type whole int

func (w *whole) UnmarshalYAML(node *yaml.Node) error {
	number, err := strconv.ParseFloat(strings.TrimSpace(node.Value), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		return strconv.ErrSyntax
	}
	*w = whole(number)
	return nil
}

type seconds float64

func (s *seconds) UnmarshalYAML(node *yaml.Node) error {
	text := strings.ToLower(strings.TrimSpace(node.Value))
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		*s = seconds(number)
		return nil
	}
	duration, err := time.ParseDuration(spaceAtUnit.ReplaceAllString(text, "$1"))
	*s = seconds(duration.Seconds())
	return err
}

var (
	spaceAtUnit = regexp.MustCompile(`\s*([a-z]+)\s*`)
	sizePattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(?:b|([kmgt])(i?)b?)$`)
)

// parseSize insists on a unit: a bare 200 could be bytes or megabytes.
func parseSize(node *yaml.Node) (int64, error) {
	if isEmpty(node) || node.Value == "0" {
		return 0, nil
	}
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(node.Value)))
	if parts == nil {
		return 0, fmt.Errorf("must be a number with a unit, such as 200MB or 1.5GiB, not %.40q", node.Value)
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // too large a number comes back infinite
	if prefix := parts[2]; prefix != "" {
		base := 1000.0
		if parts[3] == "i" {
			base = 1024
		}
		size *= math.Pow(base, float64(1+strings.Index("kmgt", prefix)))
	}
	return int64(math.Round(min(size, MaxEdgeBytes+1))), nil
}
