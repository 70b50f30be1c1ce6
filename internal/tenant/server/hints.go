package server

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"

	"nova-crossfill/internal/yamlfile"
)

// With the user data and a manifest, hints must fit nova's limit of 112 KiB for a request.
const (
	maxHints     = 64
	maxHintBytes = 8 << 10
)

var errNotHints = errors.New("not a mapping of hints")

// Hints are scheduler hints. Each value is the text as it was typed.
type Hints map[string][]string

// Wanted says what a file may give.
func (Hints) Wanted() string {
	return fmt.Sprintf("a mapping such as {different_host: [ID, ID]} of up to %d hints and %d bytes; "+
		"a value is text or a list of text, and JSON goes in quotes", maxHints, maxHintBytes)
}

// UnmarshalYAML makes a new map, since the old one may be shared with the defaults.
func (h *Hints) UnmarshalYAML(node *yaml.Node) error {
	var written map[string]yaml.Node
	if len(node.Content) > 2*maxHints || node.Decode(&written) != nil || len(written) > maxHints {
		return errNotHints
	}
	*h = Hints{}
	size := 0
	for key, item := range written {
		value := yamlfile.Resolve(&item)
		values := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			values = value.Content
		}
		if key == "" || len(values) == 0 {
			return errNotHints
		}
		size += len(key)
		for _, v := range values {
			v = yamlfile.Resolve(v)
			size += len(v.Value) + len(`"",`)
			if v.Kind != yaml.ScalarNode || yamlfile.Empty(v) || size > maxHintBytes {
				return errNotHints
			}
			(*h)[key] = append((*h)[key], v.Value)
		}
	}
	return nil
}

// Check refuses the hints that crossfill sets itself, and those that nova's schema would refuse.
func (h Hints) Check() error {
	for _, key := range slices.Sorted(maps.Keys(h)) {
		if problem := hintProblem(key, h[key]); problem != "" {
			return fmt.Errorf("the hint %.60q %s", key, problem)
		}
	}
	return nil
}

var prefixLength = regexp.MustCompile(`^/[0-9a-f.:]+$`)

func hintProblem(key string, values []string) string {
	plain := strings.ToLower(strings.TrimSpace(key))
	if strings.HasPrefix(plain, "crossfill:") {
		return `is crossfill's own: use the file's keys, such as "policy" and "runtime"`
	}
	if plain == "group" {
		return `cannot be given: a server has one group, which is the batch's; for anti-affinity, use "apart: true"`
	}
	var problem string
	switch plain {
	case "same_host", "different_host":
		if slices.ContainsFunc(values, func(id string) bool { return uuid.Validate(id) != nil }) {
			problem = "takes the IDs of servers, and not their names"
		}
	case "build_near_host_ip":
		if _, err := netip.ParseAddr(values[0]); err != nil || len(values) > 1 {
			problem = "takes one IP address"
		}
	case "cidr":
		if !prefixLength.MatchString(values[0]) || len(values) > 1 {
			problem = "takes one value such as /24"
		}
	case "query", "target_cell":
		if len(values) > 1 {
			problem = "takes one value: put it in quotes"
		}
	default:
		return ""
	}
	if key != plain {
		return fmt.Sprintf("would be ignored by nova: write %q", plain)
	}
	return problem
}
