package fleet_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/service/fleet"
	"nova-crossfill/internal/service/memcloud"
)

func oneHost(t *testing.T) *fleet.Fleet {
	client, log := &memcloud.Client{Cloud: memcloud.New()}, logrus.New()
	log.SetOutput(io.Discard)
	client.AddHost("h1", model.Resources{8, 8192, 100})
	f := fleet.New(client.Nova(), client, fleet.Options{}, log)
	if err := f.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func news(sequence uint64) fleet.News {
	return fleet.News{Version: 1, Owner: "other", Sequence: sequence, Sent: time.Now(), Claims: []fleet.Claim{{
		Stage: fleet.Held, Host: "h1", Consumer: memcloud.UUID(int(sequence)), VCPUs: 2, Allocations: map[string]map[string]int64{"h1": {"VCPU": 2}},
		Hardware: &model.HardwareUse{Cells: []model.CellUse{{Threads: []uint8{1}}}},
	}}}
}

func TestMalformedOrStaleNewsIsDroppedWhole(t *testing.T) {
	f := oneHost(t)
	if err := f.Hear(news(5)); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		change func(*fleet.News)
		want   string
	}{
		"a later version":   {func(n *fleet.News) { n.Version = 2 }, "version is 2"},
		"no owner":          {func(n *fleet.News) { n.Owner = "" }, "no owner"},
		"repeated":          {func(n *fleet.News) { n.Sequence = 5 }, "stale"},
		"old":               {func(n *fleet.News) { n.Sent = n.Sent.Add(-time.Minute) }, "stale"},
		"a negative amount": {func(n *fleet.News) { n.Claims[0].Allocations["h1"]["VCPU"] = -2 }, "amount"},
		"one bad claim":     {func(n *fleet.News) { n.Claims = append(n.Claims, fleet.Claim{Consumer: "x", Stage: "lost"}) }, "no known stage"},
	} {
		heard := news(6)
		test.change(&heard)
		if err := f.Hear(heard); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
	if used := f.Host("h1").Used.Of(model.VCPU); used != 2 {
		t.Errorf("%d vCPUs are counted, want the first message's 2", used)
	}
}

func FuzzHear(f *testing.F) {
	seed, _ := json.Marshal(news(1))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text []byte) {
		var heard fleet.News
		if json.Unmarshal(text, &heard) != nil {
			return
		}
		memory := oneHost(t)
		heard.Sent = time.Now()
		err := memory.Hear(heard)
		for class, amount := range memory.Host("h1").Used.All() {
			if amount < 0 || err != nil {
				t.Errorf("%d of %s is counted after %v", amount, class, err)
			}
		}
	})
}
