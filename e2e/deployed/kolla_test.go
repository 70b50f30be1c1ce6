//go:build lab

package deployed

import (
	"os"
	"testing"

	rabbit "github.com/rabbitmq/amqp091-go"

	"nova-crossfill/e2e/cloud"
)

// A queue cannot change its type, so these have a virtual host of their own.
const (
	kollaURL    = "rabbit://guest:guest@127.0.0.1:15673,guest:guest@localhost:15673/quorum"
	kollaBroker = `
[DEFAULT]
transport_url = ` + kollaURL + `
[oslo_messaging_rabbit]
use_queue_manager = true
heartbeat_in_pthread = false
rabbit_quorum_queue = true
rabbit_transient_quorum_queue = true
rabbit_stream_fanout = true
rabbit_qos_prefetch_count = 50
`
)

func TestBootsOnQuorumQueuesAndStreams(t *testing.T) {
	c := cloud.Attach(t)
	if c.Suite == "bookworm" {
		t.Skip("Zed has no stream fanout")
	}
	c.Disable("compute2", "compute3")
	moved := []string{"conductor", "nova-api", "compute1"}
	reconfigure := func(text []byte) {
		must(t, os.WriteFile(c.NovaConf, text, 0o644))
		for _, service := range moved {
			c.Stop(service)
		}
	}
	plain, err := os.ReadFile(c.NovaConf)
	must(t, err)
	t.Cleanup(func() { reconfigure(plain) }) // the lab's reset starts them again
	remap(t, c, "cell1", "transport_url", kollaURL)
	reconfigure(append(plain, kollaBroker...))
	c.Lab("revive")

	c.StartCrossfill("")
	c.NewAggregate(map[string]string{"availability_zone": "new"}, "compute1") // the API casts this to the stream
	servers := c.Boot(cloud.Boot{Count: 2, Zone: "new"})
	c.CheckAllocations()
	c.Delete(servers...)

	broker, err := rabbit.Dial(cloud.BrokerURL + "quorum")
	must(t, err)
	defer broker.Close()
	ch, err := broker.Channel()
	must(t, err)
	for name, args := range map[string]rabbit.Table{
		"scheduler":        {"x-queue-type": "quorum"},
		"scheduler_fanout": {"x-queue-type": "stream", "x-max-age": "1800s"},
	} {
		_, err := ch.QueueDeclarePassive(name, true, false, false, false, nil)
		must(t, err)
		_, err = ch.QueueDeclare(name, true, false, false, false, args)
		must(t, err)
	}
}
