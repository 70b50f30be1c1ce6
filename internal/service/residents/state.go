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

// resident has all that decides what nova can do with a server. Its occupant is blank if it has just gone.
type resident struct {
	occupant
	request *model.Request
	host    *model.Host
	release model.Release
}

func (r resident) describe(g *moves.Guest, pinnedFlavors map[string]bool) {
	g.Name = r.Name
	g.Stopped = r.State == "stopped"
	g.Locked = r.Locked
	g.MovedAt = r.movedAt
	g.Marked = saysNo(r.Movable)
	g.Busy = r.Task != "" || r.State == "building" || r.State == ""
	g.Dormant = r.Off && !g.Stopped && !g.Busy
	g.Unevacuable = r.barsEvacuation()

	flavor := r.request.Flavor
	pinned, flavorExists := pinnedFlavors[flavor.Name]
	switch {
	case pinned || !flavorExists && saysNo(flavor.ExtraSpecs[db.MovableKey]):
		g.Fixed = moves.Hindrance{Cause: moves.MarkedByFlavor}
	case slices.ContainsFunc(r.host.Aggregates.Values(db.MovableKey), saysNo):
		g.Fixed = moves.Hindrance{Cause: moves.MarkedByAggregate}
	case g.Busy:
		g.Fixed = moves.Hindrance{Cause: moves.Busy, Detail: cmp.Or(r.Task, r.State, "deleting")}
	case r.State == "active" || r.State == "paused":
		g.Fixed = cmp.Or(r.barsMigration(), r.barsLive())
	case g.Stopped:
		g.Fixed = cmp.Or(r.barsMigration(), r.barsCold())
	default:
		g.Fixed = moves.Hindrance{Cause: moves.InWrongState, Detail: r.State}
	}
}
