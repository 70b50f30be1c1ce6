package capacity

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"nova-crossfill/internal/decide"
	"nova-crossfill/internal/model"
)

func TestSum(t *testing.T) {
	east := &model.Membership{Aggregates: []model.Aggregate{{Name: "rack1", Metadata: map[string]string{"availability_zone": "east"}}, {Name: "ssd"}}}
	host := func(m *model.Membership, used ...int64) *model.Host {
		return &model.Host{Aggregates: m, Stock: model.Stock{Capacity: model.Resources{32, 1000}, Used: used}}
	}
	hosts := []decide.Filled{
		{Host: host(east, 30, 400), Servers: 3, Reason: "short of VCPU"},
		{Host: host(east, 40, 900), Reason: "short of VCPU"},
		{Host: host(east), Reason: "disabled"},
		{Host: host(nil), Reason: "disabled"},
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
		if diff := cmp.Diff(c.want, Sum("f", hosts, c.scopes)); diff != "" {
			t.Errorf("by %s (-want +got):\n%s", name, diff)
		}
	}
}
