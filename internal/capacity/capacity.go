// Package capacity sums up how many more servers each part of a cloud can take.
package capacity

import (
	"maps"
	"slices"
	"strings"

	"nova-crossfill/internal/decide"
	"nova-crossfill/internal/explain"
	"nova-crossfill/internal/model"
)

// Row is the room for one flavor in one part of the cloud.
type Row struct {
	Flavor string `json:"flavor"`
	Scope  string `json:"scope"`
	Hosts  int    `json:"hosts"`
	Fit    int    `json:"fit"`
	// RunsOut is what stops the most hosts, among those that can be used at all.
	RunsOut model.Reason `json:"runs_out"`
	// Stranded is what those hosts would still have free, by resource class.
	Stranded map[string]int64 `json:"stranded"`
}

// Scopes names the parts of the cloud that a host is in.
type Scopes func(*model.Host) []string

// Whole takes the cloud as one.
func Whole(*model.Host) []string { return []string{"cloud"} }

// ByZone parts the cloud by availability zone.
func ByZone(defaultZone string) Scopes {
	return func(h *model.Host) []string { return []string{h.Aggregates.Zone(defaultZone)} }
}

// ByAggregate counts a host in each of its aggregates.
func ByAggregate(h *model.Host) []string {
	if len(h.Aggregates.All()) == 0 {
		return []string{"(none)"}
	}
	var names []string
	for _, a := range h.Aggregates.All() {
		names = append(names, a.Name)
	}
	return names
}

// Sum returns a row for each scope, by name.
func Sum(flavor string, hosts []decide.Filled, scopes Scopes) []Row {
	byScope := map[string][]decide.Filled{}
	for _, f := range hosts {
		for _, scope := range scopes(f.Host) {
			byScope[scope] = append(byScope[scope], f)
		}
	}
	var rows []Row
	for _, scope := range slices.Sorted(maps.Keys(byScope)) {
		row := Row{Flavor: flavor, Scope: scope, Hosts: len(byScope[scope])}
		var stranded model.Resources
		usable, all := map[model.Reason]int{}, map[model.Reason]int{}
		for _, f := range byScope[scope] {
			row.Fit += f.Servers
			all[f.Reason]++
			// What a disabled or unsuitable host has free is not stranded by this flavor's shape.
			if f.Servers > 0 || strings.HasPrefix(string(f.Reason), "short of ") {
				usable[f.Reason]++
				stranded = stranded.Plus(free(f.Host))
			}
		}
		if len(usable) == 0 {
			usable = all
		}
		row.RunsOut, row.Stranded = explain.Causes(usable)[0].Cause, stranded.Named()
		rows = append(rows, row)
	}
	return rows
}

func free(h *model.Host) model.Resources {
	left := h.Capacity.Minus(h.Used)
	for class := range left {
		left[class] = max(left[class], 0)
	}
	return left
}
