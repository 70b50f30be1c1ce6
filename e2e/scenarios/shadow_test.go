//go:build lab

package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"nova-crossfill/e2e/cloud"
)

func TestShadowModeOnlyWatches(t *testing.T) {
	c := cloud.Attach(t)
	c.StartStock("")
	stocksLog := filepath.Join(t.TempDir(), "nova-scheduler.log")
	shadow := c.StartCrossfill("[DEFAULT]\nhost = shadow\nlog_file = "+stocksLog+"\n[crossfill]\npolicy = nova\n"+
		"[filter_scheduler]\nenabled_filters = ComputeFilter,AggregateTypeAffinityFilter\n", "--shadow", "-f", "csv")
	verdicts := func(n int) {
		c.Eventually("the verdict", func() bool { return strings.Count(shadow.Log(), "Shadow verdict") == n })
	}
	for i, vcpus := range []int{8, 2, 4, 2, 1} {
		c.Boot(cloud.Boot{Flavor: c.NewFlavor(cloud.Flavor{VCPUs: vcpus, RAMMB: 2048 * vcpus, DiskGB: 10})})
		verdicts(i + 1)
	}
	log := shadow.Log()
	same(t, "agreements", strings.Count(log, "verdict same")+strings.Count(log, "verdict tie"), 5)

	// Only the shadow has the filter that reads this.
	c.NewAggregate(map[string]string{"instance_type": "other"}, cloud.Hosts...)
	planted := c.Boot(cloud.Boot{})[0]
	verdicts(6)
	holds(t, shadow.Log(), "verdict rejected: stock chose "+planted.Host)
	c.TryBoot(cloud.Boot{Flavor: c.NewFlavor(cloud.Flavor{VCPUs: 99, RAMMB: 512})})
	verdicts(7)

	// No boot waits for the shadow: this one ends while it is frozen.
	must(t, shadow.Process.Signal(syscall.SIGSTOP))
	unwatched := c.TryBoot(cloud.Boot{})[0]
	before := c.Allocations()
	must(t, shadow.Process.Signal(syscall.SIGCONT))
	same(t, "a boot beside a frozen shadow", unwatched.Status, "ACTIVE")
	verdicts(8)
	holds(t, shadow.Log(), "verdict unknown: stock claimed before")
	c.WantAllocations(before)

	c.CheckAllocations()
	shadow.Stop()
	holds(t, shadow.Log(), "rejected,1,", "unknown,2,", "differs,0,")
	same(t, "its service records", c.Column("select host from nova_cell1.services where host = 'shadow'"), nil)
	if _, err := os.Stat(stocksLog); err == nil {
		t.Error("it wrote to stock's log file")
	}
}
