package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"nova-crossfill/internal/core/model"
)

const (
	maxTitleRows = 20
	maxClasses   = 32
)

var (
	required = []string{"name", "vcpus", "ram_mb"}
	shared   = []string{"count", "disk_gb", "bandwidth_mbps"}

	// aliases lets the first dimensions go by Placement's names too.
	aliases = map[string]string{"vcpu": "vcpus", "memory_mb": "ram_mb"}
)

// header says where each column is.
type header struct {
	kind
	index     map[string]int
	resources []resourceColumn
	width     int
	// decimalComma is set where commas do not separate cells, as in the locales that write 1,5.
	decimalComma bool

	repeats
	groups groupList
	// ignored has the columns that mean nothing here, and faults the first fault of each rule that was passed over.
	ignored []string
	faults  map[string]error
}

type resourceColumn struct {
	name  string
	class model.Class
}

// findHeader returns a reader that stands below the header: of the first rows,
// the one that has most of the required columns under some separator.
func findHeader(data []byte, k kind) (*csv.Reader, *header, error) {
	missing, line := required, 0
	for _, separator := range ",;\t" {
		records := newReader(data, separator)
		for rows := 0; rows <= maxTitleRows; {
			cells, err := records.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && blank(cells) {
				continue
			}
			if rows++; err != nil { // a title need not be good CSV
				continue
			}
			names := columnNames(cells)
			lacks := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return slices.Contains(names, name) })
			if len(lacks) < len(missing) {
				missing = lacks
				line, _ = records.FieldPos(0)
			}
			if len(missing) == 0 {
				h, err := newHeader(names, k)
				if err != nil {
					return nil, nil, fmt.Errorf("line %d: %w", line, err)
				}
				h.decimalComma = separator != ','
				return records, h, nil
			}
		}
	}
	if line == 0 {
		return nil, nil, errors.New("line 1: no header: start the file with name,vcpus,ram_mb, separated by commas, semicolons or tabs")
	}
	return nil, nil, fmt.Errorf("line %d: the header has no column %s", line, strings.Join(missing, " or "))
}

// columnNames reads "RAM (MB)" as ram_mb.
func columnNames(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-()", r) })
		names[i] = strings.Join(words, "_")
		if name, ok := aliases[names[i]]; ok {
			names[i] = name
		}
	}
	return names
}

func newHeader(names []string, k kind) (*header, error) {
	h := &header{
		kind: k, index: map[string]int{}, width: len(names), repeats: newRepeats(), groups: groupList{}, faults: map[string]error{},
		resources: []resourceColumn{{"vcpus", model.VCPU}, {"ram_mb", model.MemoryMB}, {"disk_gb", model.DiskGB}, {"bandwidth_mbps", model.Bandwidth}},
	}
	known := slices.Concat(required, shared, k.optional)
	for i, name := range names {
		class := strings.ToUpper(name)
		switch {
		case slices.Contains(known, name):
		case slices.Contains(k.rules, name) && !slices.Contains(names[:i], name):
		case !model.IsPlacementClass(class):
			// An inventory may have columns of its own, but a slip must not silently drop one of ours.
			if j := slices.IndexFunc(known, func(k string) bool { return resembles(name, k) }); j >= 0 && !slices.Contains(names, known[j]) {
				return nil, fmt.Errorf("unknown column %q: call it %s, or something unlike that to have it ignored", name, known[j])
			}
			if name != "" {
				h.ignored = append(h.ignored, name)
			}
			continue
		case len(h.resources) == maxClasses:
			return nil, fmt.Errorf("more than %d resource classes, which is the limit", maxClasses)
		default:
			h.resources = append(h.resources, resourceColumn{name, model.ClassNamed(class)})
		}
		if _, repeated := h.index[name]; repeated {
			return nil, fmt.Errorf("the column %s is there twice", name)
		}
		h.index[name] = i
	}
	return h, nil
}

// resembles reports whether name is known with another unit or none, or with one letter wrong.
func resembles(name, known string) bool {
	if i := strings.LastIndexByte(known, '_'); i >= 0 {
		if unit, ok := strings.CutPrefix(name, known[:i]); ok && len(unit) <= 5 {
			return true
		}
	}
	for name != "" && known != "" && name[0] == known[0] {
		name, known = name[1:], known[1:]
	}
	for name != "" && known != "" && name[len(name)-1] == known[len(known)-1] {
		name, known = name[:len(name)-1], known[:len(known)-1]
	}
	return len(name) <= 1 && len(known) <= 1
}
