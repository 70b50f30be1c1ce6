// Package capacity sums up how many more servers each part of a cloud can take.
package capacity

import (
	"maps"
	"slices"
	"strings"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/service/explain"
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

// Count returns a row for each scope, by name. It fills each by itself, since scopes can share a storage pool.
func Count(flavor string, hosts []*model.Host, scopes Scopes, fill func([]*model.Host) ([]decide.Filled, error)) ([]Row, error) {
	byScope := map[string][]*model.Host{}
	for _, h := range hosts {
		for _, scope := range scopes(h) {
			byScope[scope] = append(byScope[scope], h)
		}
	}
	var rows []Row
	for _, scope := range slices.Sorted(maps.Keys(byScope)) {
		filled, err := fill(byScope[scope])
		if err != nil {
			return nil, err
		}
		rows = append(rows, sum(Row{Flavor: flavor, Scope: scope, Hosts: len(filled)}, filled))
	}
	return rows, nil
}

func sum(row Row, hosts []decide.Filled) Row {
	var stranded model.Resources
	usable, all := map[model.Reason]int{}, map[model.Reason]int{}
	for _, f := range hosts {
		row.Fit += f.Servers
		all[f.Reason]++
		// What a disabled or unsuitable host has free is not stranded by this flavor's shape.
		if f.Servers > 0 || strings.HasPrefix(string(f.Reason), "short of ") {
			usable[f.Reason]++
			stranded = stranded.Plus(f.Free)
		}
	}
	if len(usable) == 0 {
		usable = all
	}
	row.RunsOut, row.Stranded = explain.Causes(usable)[0].Cause, stranded.Named()
	return row
}
