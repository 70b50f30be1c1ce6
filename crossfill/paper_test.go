package crossfill

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func emptyHosts(n int, limit ...int64) []Host {
	return slices.Repeat([]Host{{Limit: limit}}, n)
}

func runPaper(t testing.TB, hosts []Host, vms []Vector, mode tailMove) Result {
	t.Helper()
	p, err := newProblem(hosts, vms)
	if err != nil {
		t.Fatal(err)
	}
	return p.result(p.crossFill(mode), 0)
}

func TestPaperWorkedExample(t *testing.T) {
	vms := []Vector{{6, 5}, {5, 6}, {4, 3}, {3, 4}, {2, 2}, {1, 1}, {1, 5}}
	if got := squaredShares(Vector{4, 5}, Vector{10, 10}); got != 450799431844 {
		t.Errorf("squared distance of the first VM = %d", got)
	}
	for _, mode := range []tailMove{literal, thorough} {
		got := runPaper(t, emptyHosts(7, 10, 10), vms, mode)
		if diff := cmp.Diff([]int{0, 1, 2, 0, 1, 0, 2}, got.HostOf); diff != "" {
			t.Errorf("mode %d: %s", mode, diff)
		}
	}
}

// In two dimensions the procedure can need twice the optimum, not the 3/2 that the paper claims.
var twiceTheOptimum = []Vector{{7, 2}, {5, 3}, {1, 6}, {1, 6}, {2, 2}, {3, 1}}

// tenTypes stands in for the paper's lost table of VM types.
var tenTypes = []Vector{
	{100, 128, 50, 10}, {200, 256, 100, 20}, {200, 512, 100, 50}, {400, 256, 200, 50}, {400, 512, 400, 100},
	{600, 256, 100, 150}, {300, 768, 300, 30}, {800, 512, 200, 100}, {500, 1024, 500, 60}, {700, 384, 800, 200},
}

func TestPaperHostCounts(t *testing.T) {
	papersHosts := emptyHosts(100, 1440, 1440, 1800, 450)
	for _, c := range []struct {
		name                     string
		hosts                    []Host
		vms                      []Vector
		literal, thorough, bound int
	}{
		{"the tail does not fit", emptyHosts(5, 10, 10), []Vector{{8, 3}, {4, 4}, {4, 4}, {2, 7}, {2, 1}}, 4, 3, 2},
		{"twice the optimum", emptyHosts(6, 10, 10), twiceTheOptimum, 4, 4, 2},
		{"an idle dimension", emptyHosts(6, 10, 10, 7), twiceTheOptimum, 4, 4, 2},
		{"a hundred copies", emptyHosts(600, 10, 10), slices.Repeat(twiceTheOptimum, 100), 350, 350, 200},
		{"experiment, 10 VMs", papersHosts, tenTypes, 4, 4, 4},
		{"experiment, 50 VMs", papersHosts, slices.Repeat(tenTypes, 5), 20, 20, 16},
		{"experiment, 100 VMs", papersHosts, slices.Repeat(tenTypes, 10), 40, 40, 32},
		{"experiment, 200 VMs", papersHosts, slices.Repeat(tenTypes, 20), 80, 80, 64},
	} {
		got, err := Paper(c.hosts, c.vms)
		if err != nil || got.HostsUsed != c.literal || got.LowerBound != c.bound {
			t.Errorf("%s: %d hosts, bound %d, %v; want %d and %d", c.name, got.HostsUsed, got.LowerBound, err, c.literal, c.bound)
		}
		if got := runPaper(t, c.hosts, c.vms, thorough); got.HostsUsed != c.thorough {
			t.Errorf("%s: thorough used %d hosts, want %d", c.name, got.HostsUsed, c.thorough)
		}
	}
}
