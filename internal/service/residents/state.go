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
	g.Busy = o.Task != "" || o.State == "building" || o.State == ""
	pinned, flavorExists := pinnedFlavors[g.Request.Flavor.Name]
	switch device := boundToHardware(g.Request); {
	case saysNo(o.Movable):
		g.Fixed = "its metadata marks it as not movable"
	case pinned || !flavorExists && saysNo(g.Request.Flavor.ExtraSpecs[db.MovableKey]):
		g.Fixed = "its flavor marks it as not movable"
	case slices.ContainsFunc(h.Aggregates.Values(db.MovableKey), saysNo):
		g.Fixed = "an aggregate of its host marks it as not movable"
	case g.Busy:
		g.Fixed = "nova is busy with it: " + cmp.Or(o.Task, o.State, "deleting")
	case o.State != "active" && o.State != "paused" && !g.Stopped:
		g.Fixed = "nova migrates no server whose state is " + o.State
	case device != "" && !g.Stopped:
		g.Fixed = "it has " + device + ", so it can move only when stopped, with --cold"
	}
}
