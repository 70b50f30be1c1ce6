//go:build lab

package scenarios

import (
	"maps"
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"nova-crossfill/e2e/cloud"
)

// besideStock measures the same thing under each scheduler, in a cloud with no servers.
func besideStock[V any](c *cloud.Lab, measure func() V) (stock, ours V) {
	return besideStockWith(c, "", measure)
}

func besideStockWith[V any](c *cloud.Lab, conf string, measure func() V) (stock, ours V) {
	c.StartStock(conf)
	stock = measure()
	c.Delete(c.Servers()...)
	c.Stop("scheduler")
	scheduler := c.StartCrossfill(conf)
	defer scheduler.Stop()
	ours = measure()
	c.Delete(c.Servers()...)
	return stock, ours
}

func TestAnAffinityGroupStartsWhereItCanGrow(t *testing.T) {
	c := cloud.Attach(t)
	c.Disable("compute3")
	large := c.NewFlavorOf(30)
	stock, ours := besideStock(c, func() (hosts []string) {
		c.Boot(cloud.Boot{Flavor: large, Host: "compute1"})
		group := c.NewGroup("affinity")
		for range 2 {
			hosts = append(hosts, c.TryBoot(cloud.Boot{Group: group})[0].Host)
		}
		return hosts
	})
	cloud.Want(t, "under stock", stock, []string{"compute2", "compute2"})
	cloud.Want(t, "under crossfill", ours, stock)
}

func TestAHostKeepsRoomForItsAffinityGroup(t *testing.T) {
	c := cloud.Attach(t)
	c.Disable("compute2", "compute3")
	first := c.StartCrossfill("")
	group := c.NewGroup("affinity")
	c.Boot(cloud.Boot{Group: group})
	// The next process has only nova's database to go by.
	first.Stop()
	c.Enable("compute2")
	c.StartCrossfill("")
	cloud.Want(t, "ordinary servers", cloud.PerHost(c.Boot(cloud.Boot{Count: 15})),
		map[string]int{"compute1": 11, "compute2": 4})
	cloud.Want(t, "more members", cloud.PerHost(c.Boot(cloud.Boot{Count: 4, Group: group})), map[string]int{"compute1": 4})
}

func TestTheDefaultZoneMeansItsOwnHosts(t *testing.T) {
	c := cloud.Attach(t)
	c.Disable("compute3")
	c.NewZone("special", "compute1")
	half := c.NewFlavorOf(16)
	stock, ours := besideStock(c, func() string {
		c.Boot(cloud.Boot{Flavor: half, Zone: "special"})
		return c.Boot(cloud.Boot{Zone: "nova"})[0].Host
	})
	cloud.Want(t, "under stock and under crossfill", []string{stock, ours}, []string{"compute2", "compute2"})
}

func TestServersThatNameNoZoneLeaveASmallOne(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 20})
	names := lo.Times(20, func(n int) string { return cloud.RowName(n + 1) })
	r.NewZone("edge", names[:2]...)
	r.NewZone("main", names[2:]...)
	large := cloud.Flavor{Name: "large", VCPUs: 4, RAMMB: 16384, DiskGB: 20}
	placedInEdge := func() (placed int) {
		defer r.ReportRAM()
		defer r.DropClaims()
		r.place(cloud.Request{Flavor: large, Count: 20})
		for range 20 {
			r.ReportRAM()
			r.place(cloud.Request{Flavor: large})
		}
		for range 8 {
			if _, err := r.caller.Select(cloud.Request{Flavor: large, Zone: "edge"}); err == nil {
				placed++
			}
		}
		return placed
	}
	r.StartStock(cloud.RowsAreUp)
	cloud.Want(t, "under stock", placedInEdge(), 8)
	r.Stop("scheduler")
	r.start("")
	cloud.Want(t, "under crossfill", placedInEdge(), 8)
}

func TestAServerInASmallZoneCanBeResized(t *testing.T) {
	c := cloud.Attach(t)
	c.Disable("compute3")
	c.AddCompute(cloud.Compute{Name: "compute4"})
	c.AddCompute(cloud.Compute{Name: "compute5"})
	c.NewZone("edge", "compute1")
	large := c.NewFlavorOf(10)
	stock, ours := besideStock(c, func() string {
		inEdge := c.Boot(cloud.Boot{Zone: "edge"})[0]
		c.Boot(cloud.Boot{Flavor: large, Count: 4})
		return c.Act(inEdge, "resize", map[string]any{"flavorRef": large.Name}).Status
	})
	cloud.Want(t, "under stock and under crossfill", []string{stock, ours}, []string{"VERIFY_RESIZE", "VERIFY_RESIZE"})
}

func TestAHostKeepsItsOwnMemoryAndExplainSaysSo(t *testing.T) {
	c := cloud.Attach(t)
	c.Disable("compute3")
	c.StartCrossfill("")
	// Four would fill a host's 128 GB to the last byte.
	quarter := c.NewFlavor(cloud.Flavor{VCPUs: 2, RAMMB: 32768, DiskGB: 20})
	cloud.Want(t, "the hosts of the first three", len(cloud.PerHost(c.Boot(cloud.Boot{Flavor: quarter, Count: 3}))), 1)
	fourth := c.Boot(cloud.Boot{Flavor: quarter})[0]
	cloud.Want(t, "the servers on the host of the fourth", cloud.PerHost(c.Servers())[fourth.Host], 1)
	c.Act(fourth, "resize", map[string]any{"flavorRef": cloud.Small.Name})
	c.Act(fourth, "revertResize", nil)
	c.Act(fourth, "os-migrateLive", cloud.LiveTo(nil))
	holds(t, run(t, c, "", "explain", fourth.ID).stdout, "(a boot)",
		fourth.Host+" won by the step ram_and_disk.", "(a resize)", "(a move)")
}

func TestPatchingByHandMovesNoMoreThanStock(t *testing.T) {
	cloud.Slow(t)
	c := cloud.Attach(t)
	hosts := []string{"compute1", "compute2", "compute4", "compute5", "compute6"}
	for _, name := range hosts[2:] {
		c.AddCompute(cloud.Compute{Name: name})
	}
	flavor := c.NewFlavorOf(6)
	for name, layout := range map[string]map[string]int{
		"spread": {"compute1": 3, "compute2": 3, "compute4": 3, "compute5": 3, "compute6": 3},
		"packed": {"compute1": 5, "compute2": 5, "compute4": 5},
	} {
		stock, ours := besideStock(c, func() (migrations int) {
			for _, host := range slices.Sorted(maps.Keys(layout)) {
				c.Boot(cloud.Boot{Flavor: flavor, Host: host, Count: layout[host]})
			}
			for _, host := range hosts {
				migrations += patch(t, c, host)
			}
			return migrations
		})
		t.Logf("%s: %d migrations, and %d under stock", name, ours, stock)
		if ours > stock {
			t.Fail()
		}
	}
}

// patch empties a host as an operator does by hand, and counts the migrations.
func patch(t *testing.T, c *cloud.Lab, host string) (migrations int) {
	c.Disable(host)
	defer c.Enable(host)
	for _, s := range c.Servers() {
		if s.Host != host {
			continue
		}
		require.NotEqual(t, host, c.Act(s, "os-migrateLive", cloud.LiveTo(nil)).Host, "%s did not move", s.Name)
		migrations++
	}
	return migrations
}
