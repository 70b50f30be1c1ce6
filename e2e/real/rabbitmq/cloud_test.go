//go:build lab && real

package rabbitmq

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nova-crossfill/e2e/cloud"
	"nova-crossfill/internal/service/settings"
)

func TestCloudShowsAnAlarm(t *testing.T) {
	c := cloud.Attach(t)
	s := c.StartWatched("")
	clearAlarm := raiseAlarm(t, "disk")
	c.Eventually("/readyz to name the alarm", func() bool {
		return s.Get("/readyz") == "the broker has an alarm: low on disk"
	})
	s.AwaitLog("The broker has an alarm (low on disk)")
	assert.True(t, s.Shows("broker_alarm 1"), "the metric does not show the alarm")
	clearAlarm()
	c.Eventually("crossfill to be ready", func() bool { return s.Get("/readyz") == "ok" && s.Shows("broker_alarm 0") })
	c.Boot(cloud.Boot{})
}

func TestCloudLosesTheSchedulersNodeDuringBoots(t *testing.T) {
	c := cloud.Attach(t)
	d := c.NewDrill()
	queues := ctl(t, nodes[0], "list_queues", "name", "pid")
	home := regexp.MustCompile(`(?m)^scheduler\t.*(rabbitmq-\d)`).FindStringSubmatch(queues)
	require.NotNil(t, home, "the queue scheduler has no node in:\n%s", queues)
	d.KillDuringBoots(home[1])
	d.AwaitReady()
	d.AwaitAnswers()
	d.AwaitReady() // again: a process that had just been woken may not have known of the loss
	d.CheckGroupsAreFree()
	c.Eventually("one process to be active", func() bool { return d.Schedulers[0].Active() != d.Schedulers[1].Active() })
	awaitNova(t, c, others(home[1])[0])
	d.CheckNextBoot()
	d.CheckOutcome()
}

func TestCloudChangesTheActiveProcessWhenItsNodeDies(t *testing.T) {
	c := cloud.Attach(t)
	start := func(node string) *cloud.Scheduler {
		url := "rabbit://guest:guest@" + address(node) + "/"
		return c.StartWatched(cloud.RowsAreUp + "[DEFAULT]\nhost = on-" + node + "\ntransport_url = " + url)
	}
	first := start(nodes[0])
	first.AwaitActive()
	second := start(nodes[1])
	caller := c.NewCaller()
	caller.Bus = open(t, settings.Broker(c.Config()), nodes[2])
	// A host is given once to the group, so each answer shows that the process knows of the claims before it.
	members := c.GroupRequests(cloud.Group{Policy: "anti-affinity"}, len(cloud.Hosts), cloud.Request{})
	taken := map[string]bool{}
	placeNext := func(by *cloud.Scheduler, answered int) {
		t.Helper()
		answers, err := caller.Select(members[len(taken)])
		cloud.Must(t, err)
		if taken[answers[0].Host] || !by.Shows(fmt.Sprint(`requests_total{result="selected"} `, answered)) {
			t.Fatalf("got %s after %v, or from the wrong process", answers[0].Host, taken)
		}
		taken[answers[0].Host] = true
	}
	placeNext(first, 1)

	kill(t, nodes[0])
	killed := time.Now()
	second.AwaitActive()
	c.Eventually("the second to be ready", func() bool { return second.Get("/readyz") == "ok" })
	placeNext(second, 1)
	t.Logf("the second process answered %v after the node's death", time.Since(killed))

	lab(t, "start", nodes[0])
	c.Eventually("the first to stand by", func() bool { return first.Get("/readyz") == "ok" && !first.Active() })
	placeNext(second, 2)
	awaitNova(t, c, nodes[1])
}

// awaitNova waits for nova's own services, which take a minute over each classic queue of a dead node.
// A service has three, and declares them in turn.
func awaitNova(t *testing.T, c *cloud.Lab, node string) {
	t.Helper()
	ofNova := regexp.MustCompile(`(?m)^(conductor|compute\.\w+|reply_\w+)$`)
	for _, vhost := range []string{"/", "cell2"} {
		c.EventuallyWithin(5*time.Minute, "nova's services to consume again", func() bool {
			// list_queues leaves out the queues of a dead node, but their bindings stay.
			bound := ofNova.FindAllString(ctl(t, node, "list_bindings", "--vhost", vhost, "destination_name"), -1)
			consumed := strings.Fields(ctl(t, node, "list_consumers", "--vhost", vhost, "queue_name"))
			return len(bound) > 0 && lo.Every(consumed, bound)
		})
	}
}
