package residents

import (
	"cmp"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/openstack/nova/db"
)

func saysNo(value string) bool {
	return slices.Contains([]string{"no", "n", "false", "off", "0"}, strings.ToLower(strings.TrimSpace(value)))
}

// describe says whether the guest may migrate. The occupant is blank for a server that has just gone.
func describe(g *moves.Guest, o db.Occupant, h *model.Host, pinnedFlavors map[string]bool) {
	g.Name, g.Stopped = o.Name, o.State == "stopped"
	g.Marked = saysNo(o.Movable)
	g.Busy = o.Task != "" || o.State == "building" || o.State == ""
	pinned, flavorExists := pinnedFlavors[g.Request.Flavor.Name]
	switch device := boundToHardware(g.Request); {
	case pinned || !flavorExists && saysNo(g.Request.Flavor.ExtraSpecs[db.MovableKey]):
		g.Fixed = moves.Hindrance{Cause: moves.MarkedByFlavor}
	case slices.ContainsFunc(h.Aggregates.Values(db.MovableKey), saysNo):
		g.Fixed = moves.Hindrance{Cause: moves.MarkedByAggregate}
	case g.Busy:
		g.Fixed = moves.Hindrance{Cause: moves.Busy, Detail: cmp.Or(o.Task, o.State, "deleting")}
	case o.State != "active" && o.State != "paused" && !g.Stopped:
		g.Fixed = moves.Hindrance{Cause: moves.InWrongState, Detail: o.State}
	case device != "" && !g.Stopped:
		g.Fixed = moves.Hindrance{Cause: moves.MustBeStopped, Detail: device}
	}
}
