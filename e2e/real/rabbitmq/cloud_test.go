//go:build lab && real

package rabbitmq

import (
	"regexp"
	"strings"
	"testing"

	"nova-crossfill/e2e/cloud"
)

func TestCloudShowsAnAlarm(t *testing.T) {
	c := cloud.Attach(t)
	s := c.StartWatched("")
	clearAlarm := raiseAlarm(t, "disk")
	c.Eventually("/readyz to name the alarm", func() bool { return s.Get("/readyz") == "the broker has an alarm: low on disk" })
	s.AwaitLog("The broker has an alarm (low on disk)")
	if !s.Shows("broker_alarm 1") {
		t.Error("the metric does not show the alarm")
	}
	clearAlarm()
	c.Eventually("crossfill to be ready", func() bool { return s.Get("/readyz") == "ok" && s.Shows("broker_alarm 0") })
	c.Boot(cloud.Boot{})
}

func TestCloudLosesTheSchedulersNodeDuringBoots(t *testing.T) {
	c := cloud.Attach(t)
	d := c.NewDrill()
	queues := ctl(t, nodes[0], "list_queues", "name", "pid")
	home := regexp.MustCompile(`(?m)^scheduler\t.*(rabbitmq-\d)`).FindStringSubmatch(queues)
	if home == nil {
		t.Fatalf("the queue scheduler has no node in:\n%s", queues)
	}
	d.KillDuringBoots(home[1])
	d.AwaitReady()
	d.AwaitAnswers()
	d.AwaitReady() // again: a process that had just been woken may not have known of the loss
	d.CheckGroupsAreFree()
	awaitNova(t, c, others(home[1])[0])
	d.CheckNextBoot()
	d.CheckOutcome()
}

// awaitNova waits for nova's own services, which take a minute over each classic queue of a dead node.
func awaitNova(t *testing.T, c *cloud.Cloud, node string) {
	t.Helper()
	for _, vhost := range []string{"/", "cell2"} {
		c.Eventually("nova's services to consume again", func() bool {
			queues := ctl(t, node, "list_queues", "--vhost", vhost, "name", "state", "consumers")
			for line := range strings.Lines(queues) {
				if regexp.MustCompile(`^(conductor|compute\.\w+|reply_\w+)\t(down|running\t0)`).MatchString(line) {
					return false
				}
			}
			return true
		})
	}
}
