package workflow

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nova-crossfill/internal/bounded"
)

// Load reads and checks the workflow file at path.
func Load(path string) (*Workflow, error) {
	data, err := bounded.ReadFile(path, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads and checks a workflow in either format. Errors start with path,
// and a workflow with no name takes the file's.
func Parse(path string, data []byte) (*Workflow, error) {
	w, err := parse(data, strings.EqualFold(filepath.Ext(path), ".json"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if w.Name == "" {
		w.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return w, nil
}

var startsAsJSON = regexp.MustCompile(`^\s*\{\s*"`)

func parse(data []byte, namedJSON bool) (*Workflow, error) {
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if namedJSON || startsAsJSON.Match(data) {
		if w, err := parseWfFormat(data); !errors.Is(err, errNotWfFormat) {
			return w, err
		}
	}
	return parseYAML(data)
}
