package sheet

import (
	"fmt"
	"math"
	"slices"
)

// ReadRunning reads a VMs file that says where on these hosts each VM runs. It leaves out the VMs that have a leave_s.
// A plan acts on what it reads, so a bad rule is an error here.
func ReadRunning(path string, hosts []Host) ([]VM, error) {
	known := map[string]bool{}
	for _, h := range hosts {
		known[h.Name] = true
	}
	columns := vmColumns
	columns.optional, columns.rules = slices.Concat(columns.optional, placeColumns), needColumns
	vms, _, err := read(path, columns, func(r *row) func(string) VM {
		if r.text("leave_s") != "" {
			return lifetime(r).named
		}
		v := vm(r)
		if _, has := r.index["host"]; !has && r.err == nil {
			r.err = fmt.Errorf("line %d: the file has no column host to say where this VM runs; `crossfill snapshot` writes one", r.line)
		} else if !known[r.text("host")] {
			r.fail("host", "is not in the hosts file")
		}
		return v
	})
	return slices.DeleteFunc(vms, func(v VM) bool { return !math.IsInf(v.Leave, 1) }), err
}
