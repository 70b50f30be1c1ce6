package residents

import (
	"strings"
	"testing"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/openstack/nova/db"
)

func TestWhatKeepsAServerFromMigrating(t *testing.T) {
	no := map[string]string{db.MovableKey: " No"}
	gpu := model.Request{Demand: model.Resources{}.With(model.ClassNamed("VGPU"), 1)}
	of := func(f model.Flavor) model.Request { return model.Request{Guest: model.Guest{Flavor: f}} }
	for name, c := range map[string]struct {
		request   model.Request
		occupant  db.Occupant
		aggregate map[string]string
		want      string
	}{
		"nothing":                   {occupant: db.Occupant{State: "paused"}},
		"its metadata":              {occupant: db.Occupant{State: "active", Movable: "false"}, want: "its metadata"},
		"its aggregate":             {occupant: db.Occupant{State: "active"}, aggregate: no, want: "an aggregate"},
		"a flavor marked later":     {request: of(model.Flavor{Name: "marked"}), occupant: db.Occupant{State: "active"}, want: "its flavor"},
		"a flavor no longer marked": {request: of(model.Flavor{Name: "free", ExtraSpecs: no}), occupant: db.Occupant{State: "active"}},
		"a deleted flavor":          {request: of(model.Flavor{Name: "old", ExtraSpecs: no}), occupant: db.Occupant{State: "active"}, want: "its flavor"},
		"a task":                    {occupant: db.Occupant{State: "active", Task: "rebooting"}, want: "rebooting"},
		"its state":                 {occupant: db.Occupant{State: "rescued"}, want: "rescued"},
		"a GPU":                     {request: gpu, occupant: db.Occupant{State: "active"}, want: "passed-through"},
		"a GPU, stopped":            {request: gpu, occupant: db.Occupant{State: "stopped"}},
	} {
		g := &moves.Guest{Request: &c.request}
		h := &model.Host{Aggregates: &model.Membership{Aggregates: []model.Aggregate{{Metadata: c.aggregate}}}}
		describe(g, c.occupant, h, map[string]bool{"marked": true, "free": false})
		if g.Marked {
			g.Fixed.Cause = moves.MarkedByOwner
		}
		if !strings.Contains(g.Fixed.String(), c.want) || g.Fixed.Holds() == (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, g.Fixed, c.want)
		}
	}
}
