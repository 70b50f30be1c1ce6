package sheet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// rule reads a cell that gives a rule, unless it is empty.
func (r *row) rule(column string, read func()) {
	if r.text(column) != "" {
		r.tolerate(column, read)
	}
}

func (r *row) tolerate(column string, read func()) {
	if r.err == nil {
		read()
		r.err = r.tolerated(column, r.err)
	}
}

// tolerated returns the fault, unless the file is read leniently.
func (h *header) tolerated(column string, fault error) error {
	if !h.lenient {
		return fault
	}
	if fault != nil && h.faults[column] == nil {
		h.faults[column] = fault
	}
	return nil
}

func (h *header) notes(file string) (notes []string) {
	if len(h.ignored) > 0 {
		notes = append(notes, fmt.Sprintf("The replay cannot model these columns of %s, and leaves them out: %s.", file, Listed(h.ignored)))
	}
	for _, column := range slices.Sorted(maps.Keys(h.faults)) {
		notes = append(notes, fmt.Sprintf("%s: %v. That cell is left out, and so is any other like it.", file, h.faults[column]))
	}
	return notes
}

// Listed quotes names from a file, up to a number that a person would read.
func Listed(names []string) string {
	const most = 50
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
