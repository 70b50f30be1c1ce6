//go:build lab && real

package nova

import (
	"strings"
	"testing"

	"nova-crossfill/e2e/cloud"
)

func TestServersBootOnFewDatabaseConnections(t *testing.T) {
	c := cloud.Attach(t)
	// One for the API database, the main one and each cell.
	conf := c.NewDatabaseAccount("with max_user_connections 4")
	// nova-api takes boots one at a time, so they gather in the queue that a scheduler leaves behind.
	c.StartCrossfill(conf).Stop()
	var ids []string
	for range 32 {
		ids = append(ids, c.Create(cloud.Boot{})...)
	}
	before := c.RefusedConnections()
	crossfill := c.StartCrossfill(conf)
	for _, s := range c.Await(ids...) {
		if s.Status != "ACTIVE" {
			t.Errorf("%s is %s: %s", s.Name, s.Status, s.Fault)
		}
	}
	if c.RefusedConnections() == before {
		t.Error("the database refused no connection")
	}
	if strings.Contains(crossfill.Log(), "aside") {
		t.Error("a cell was set aside")
	}
	c.CheckAllocations()
}
