//go:build lab

package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nova-crossfill/e2e/cloud"
)

func TestTwentyServersUseTwoHosts(t *testing.T) {
	c := scheduled(t, "")
	wantTwoHosts := func(how string, servers []cloud.Server) {
		t.Helper()
		perHost := cloud.PerHost(servers)
		if len(perHost) != 2 || slices.ContainsFunc(servers, func(s cloud.Server) bool { return s.Status != "ACTIVE" }) {
			t.Errorf("in %s: servers per host are %v, want all ACTIVE on two: %v", how, perHost, servers)
		}
		c.CheckAllocations()
	}
	servers := c.Boot(cloud.Boot{Count: 20})
	wantTwoHosts("one call", servers)
	c.Delete(servers...)

	var ids []string
	for range 20 {
		ids = append(ids, c.Create(cloud.Boot{})...)
	}
	wantTwoHosts("20 calls", c.Await(ids...))
}

func TestMultiCreateIsAllOrNothing(t *testing.T) {
	cloud.Slow(t)
	c := scheduled(t, "")
	wantRefused(t, cloudIsFull, c.TryBoot(cloud.Boot{Count: 49})...)
	c.WantAllocations(cloud.Allocations{})

	servers := c.Boot(cloud.Boot{Count: 48})
	wantPerHost(t, servers, map[string]int{"compute1": 16, "compute2": 16, "compute3": 16})
	c.WantAllocations(cloud.AllocationsOf(servers...))
	wantRefused(t, cloudIsFull, c.TryBoot(cloud.Boot{})...)

	// At the RPC, because nova's API would give the scheduler seconds to notice the room.
	caller := c.NewCaller()
	c.Delete(servers...)
	answers := mustSelect(t, caller, cloud.Request{Count: 48})
	assert.Len(t, answers, 48)
	c.WantAllocations(claimsOf(answers, cloud.Small.Size()))
}

func TestSoftAntiAffinityOutweighsPacking(t *testing.T) {
	skipUnderStock(t)
	c := scheduled(t, "")
	occupy(c, "compute1", 16)
	twoEach := map[string]int{"compute1": 2, "compute2": 2, "compute3": 2}

	servers := c.Boot(cloud.Boot{Count: 6, Group: c.NewGroup("soft-anti-affinity")})
	wantPerHost(t, servers, twoEach)
	c.Delete(servers...)

	servers = nil
	group := c.NewGroup("soft-anti-affinity")
	for range 6 {
		servers = append(servers, c.Boot(cloud.Boot{Group: group})...)
	}
	wantPerHost(t, servers, twoEach)
	c.CheckAllocations()
}

func TestBandwidthSteersAndNeverRefuses(t *testing.T) {
	skipUnderStock(t)
	c := scheduled(t, "")
	c.NewAggregate(map[string]string{"crossfill:bandwidth_mbps": "1000"}, "compute1", "compute3")
	c.NewAggregate(map[string]string{"crossfill:bandwidth_mbps": "10000"}, "compute2")
	occupy(c, "compute1", 16)
	withRate := func(kilobytes string) cloud.Boot {
		return cloud.Boot{Flavor: c.NewFlavor(cloud.Flavor{VCPUs: 2, RAMMB: 4096, DiskGB: 20, Specs: map[string]string{
			"quota:vif_inbound_average": kilobytes, "quota:vif_outbound_average": kilobytes,
		}})}
	}

	wantOn(t, "compute1", c.Boot(cloud.Boot{})...)
	wantOn(t, "compute2", c.Boot(withRate("500000"))...) // 4 Gb/s
	c.Boot(withRate("5000000"))                          // 40 Gb/s, more than any link
	c.CheckAllocations()
}

func TestPlacementsRatioCountsWhereTheNodeHasAnother(t *testing.T) {
	c := cloud.Attach(t)
	const setRatio = "update nova_cell1.compute_nodes set ram_allocation_ratio = ? where host = 'compute2'"
	c.Exec(setRatio, 1.5)
	t.Cleanup(func() { c.Exec(setRatio, 1) })
	c.StartScheduler("")
	occupy(c, "compute2", 24) // past two thirds of its RAM
	wantOn(t, "compute2", c.Boot(cloud.Boot{})...)
}

func TestQHoldsUnderOvercommit(t *testing.T) {
	skipUnderStock(t)
	c := cloud.Attach(t)
	// Each has 32 vCPUs to give out, which is 8 of the flavor.
	for _, name := range []string{"over1", "over2"} {
		c.AddCompute(cloud.Compute{Name: name, VCPUs: 8, CPURatio: 4})
	}
	flavor := c.NewFlavor(cloud.Flavor{VCPUs: 4, RAMMB: 2048, DiskGB: 10})
	c.NewZone("over", "over1", "over2")
	c.StartCrossfill("[crossfill]\nq_vcpu = 0.5\n")
	var servers []cloud.Server
	add := func(count int, want ...int) {
		t.Helper()
		servers = append(servers, c.Boot(cloud.Boot{Count: count, Flavor: flavor, Zone: "over"})...)
		require.Equal(t, want, slices.Sorted(maps.Values(cloud.PerHost(servers))), "servers per host")
	}

	add(4, 4)
	add(1, 1, 4)
	// An aggregate's q replaces the option's.
	c.NewAggregate(map[string]string{"crossfill:q_vcpu": "0.75"}, "over1", "over2")
	add(2, 1, 6)
	add(5, 6, 6)
	add(1, 6, 7) // q is a preference: past it, there is still room
	c.CheckAllocations()
}

func TestPolicyNovaSpreads(t *testing.T) {
	skipUnderStock(t)
	c := scheduled(t, "[crossfill]\npolicy = nova\n")
	wantPerHost(t, c.Boot(cloud.Boot{Count: 6}), map[string]int{"compute1": 2, "compute2": 2, "compute3": 2})
	c.CheckAllocations()
}
