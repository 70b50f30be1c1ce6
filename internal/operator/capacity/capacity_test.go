package capacity

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
)

func TestCount(t *testing.T) {
	east := &model.Membership{Aggregates: []model.Aggregate{{Name: "rack1", Metadata: map[string]string{"availability_zone": "east"}}, {Name: "ssd"}}}
	hosts := []*model.Host{{Aggregates: east}, {Aggregates: east}, {Aggregates: east}, {}}
	outcomes := []decide.Filled{
		{Servers: 3, Reason: "short of VCPU", Free: model.Resources{2, 600}},
		{Reason: "short of VCPU", Free: model.Resources{0, 100}},
		{Reason: "disabled", Free: model.Resources{32, 1000}},
		{Reason: "disabled", Free: model.Resources{32, 1000}},
	}
	fill := func(some []*model.Host) (filled []decide.Filled, _ error) {
		for _, h := range some {
			filled = append(filled, outcomes[slices.Index(hosts, h)])
		}
		return filled, nil
	}
	inEast := func(scope string) Row {
		return Row{Flavor: "f", Scope: scope, Hosts: 3, Fit: 3, RunsOut: "short of VCPU", Stranded: map[string]int64{"VCPU": 2, "MEMORY_MB": 700}}
	}
	elsewhere := func(scope string) Row {
		return Row{Flavor: "f", Scope: scope, Hosts: 1, RunsOut: "disabled", Stranded: map[string]int64{}}
	}
	whole := inEast("cloud")
	whole.Hosts = 4
	for name, c := range map[string]struct {
		scopes Scopes
		want   []Row
	}{
		"cloud":     {Whole, []Row{whole}},
		"zone":      {ByZone("nova"), []Row{inEast("east"), elsewhere("nova")}},
		"aggregate": {ByAggregate, []Row{elsewhere("(none)"), inEast("rack1"), inEast("ssd")}},
	} {
		got, err := Count("f", hosts, c.scopes, fill)
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("by %s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}
