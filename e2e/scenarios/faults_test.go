//go:build lab

package scenarios

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/applicationcredentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nova-crossfill/e2e/cloud"
)

func (r *rig) awaitAllocations(want int) {
	r.Helper()
	r.Eventually("the claims to be undone", func() bool { return len(r.Consumers()) == want })
}

// inFrontOfPlacement returns the config for a proxy that answers a call itself when intercept says so.
func inFrontOfPlacement(t *testing.T, intercept func(http.ResponseWriter, *http.Request, http.Handler)) string {
	placement := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:18778"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		intercept(w, r, placement)
	}))
	t.Cleanup(server.Close)
	return "[placement]\nendpoint_override = " + server.URL + "\n"
}

func TestAnInventoryThatFailsAtTheStartIsReadAgain(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	r.Exec("update nova_cell1.compute_nodes set ram_allocation_ratio = 1.5 where host like 'row-%'")
	var healed, read atomic.Bool
	r.start(inFrontOfPlacement(t, func(w http.ResponseWriter, call *http.Request, placement http.Handler) {
		if strings.HasSuffix(call.URL.Path, cloud.RowUUID(1)+"/inventories") {
			if !healed.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			read.Store(true)
		}
		placement.ServeHTTP(w, call)
	})).AwaitLog("Starting without Placement")
	healed.Store(true)
	require.Eventually(t, read.Load, 20*time.Second, 50*time.Millisecond, "the inventory was not read again")
}

func TestPlacementAwaySlowOrCutOff(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 2})
	placement := newLink(t, placementPort)
	placement.Stop()
	p := r.start(placement.asPlacement() + "timeout = 2\n")
	r.wantFailure(cloud.Request{}, "Placement is unavailable")
	cloud.Want(t, "the outage's count", p.metric(`crossfill_requests_total{result="placement_unavailable"}`), 1)
	status, _ := p.get("/readyz")
	cloud.Want(t, "/readyz", status, http.StatusServiceUnavailable)

	placement.heal()
	r.place(cloud.Request{})
	status, _ = p.get("/readyz")
	cloud.Want(t, "/readyz", status, http.StatusOK)
	placement.slow(200)
	r.place(cloud.Request{})
	// Once the fleet is loaded, a request's first call to Placement is its claim.
	cloud.Must(t, p.Process.Signal(syscall.SIGHUP))
	p.AwaitLog("Caught SIGHUP; debug")

	// Placement commits these claims, and its answer is lost.
	for _, harm := range []func(){placement.cutOff, placement.hang} {
		placement.heal()
		harm()
		r.wantFailure(cloud.Request{Count: 5}, "Placement is unavailable")
		cloud.Want(t, "allocations while Placement is away", len(r.Consumers()), 7)
		placement.heal()
		r.awaitAllocations(2)
	}
	r.place(cloud.Request{Count: 30})
}

func TestAClaimThatCommitsAfterItsTimeoutIsUndone(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	var held atomic.Bool
	release, landed := make(chan struct{}), make(chan struct{})
	r.start(inFrontOfPlacement(t, func(w http.ResponseWriter, call *http.Request, placement http.Handler) {
		if call.Method != http.MethodPost || held.Swap(true) {
			placement.ServeHTTP(w, call)
			return
		}
		late := call.Clone(context.Background())
		late.Body = copyOf(t, call)
		w.WriteHeader(http.StatusGatewayTimeout)
		go func() {
			<-release
			placement.ServeHTTP(httptest.NewRecorder(), late)
			close(landed)
		}()
	}))
	r.wantFailure(cloud.Request{Count: 10}, "Placement is unavailable")
	time.Sleep(time.Second)
	close(release)
	<-landed
	cloud.Want(t, "the provider's generation, which shows that the claim was made", r.Column(
		"select generation > 1 from placement.resource_providers where uuid = ?", cloud.RowUUID(1)), []string{"1"})
	r.awaitAllocations(0)
}

func TestAServerGetsBackTheClaimThatALateUndoRemoved(t *testing.T) {
	c := cloud.Attach(t)
	r := &rig{c, t, c.NewCaller()}
	c.Disable("compute2", "compute3")
	var ailing atomic.Bool
	undos := make(chan func(), 100)
	p := r.start(inFrontOfPlacement(t, func(w http.ResponseWriter, call *http.Request, placement http.Handler) {
		switch {
		case ailing.Load() && strings.HasSuffix(call.URL.Path, "/usages"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case ailing.Load() && call.Method == http.MethodPost && len(r.Consumers()) > 0:
			late := call.Clone(context.Background())
			late.Body = copyOf(t, call)
			undos <- func() { placement.ServeHTTP(httptest.NewRecorder(), late) }
			w.WriteHeader(http.StatusGatewayTimeout)
		default:
			placement.ServeHTTP(w, call)
		}
	}))
	server := c.Boot(cloud.Boot{})[0]
	claimed := c.Allocations()
	again := cloud.Request{Instances: []string{server.ID}}

	// Two more deliveries of its call: the first gives its claim up, and the second's is there when the undo comes.
	r.DropClaims()
	ailing.Store(true)
	r.wantFailure(again, "Placement is unavailable")
	ailing.Store(false)
	r.DropClaims()
	cloud.Want(t, "the host", r.place(again)[0].Host, server.Host)
	(<-undos)()
	cloud.Want(t, "allocations after the late undo", len(r.Consumers()), 0)

	p.AwaitLog("had lost its allocation")
	c.WantAllocations(claimed)
}

func TestAKillLeavesNoPartOfABatch(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 4})
	p := r.start("")
	request := cloud.Request{Instances: cloud.NewUUIDs(60), Timeout: 3 * time.Second}
	failed := make(chan error, 1)
	go func() { _, err := r.caller.Select(request); failed <- err }()
	for len(r.Column("select uuid from placement.consumers")) == 0 {
		time.Sleep(time.Millisecond)
	}
	p.Kill()
	r.Eventually("Placement to end the call", func() bool {
		claimed := len(r.Consumers())
		require.Contains(t, []int{0, 60}, claimed, "%d of 60 servers are claimed", claimed)
		return claimed == 60
	})
	assert.Error(t, <-failed, "the call was answered before the kill")
}

func TestKeystoneAwayAndTokensThatExpire(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	opts := applicationcredentials.CreateOpts{Name: uuid.NewString()}
	credential, err := applicationcredentials.Create(t.Context(), r.Identity, r.UserID, opts).Extract()
	cloud.Must(t, err)
	t.Cleanup(func() { applicationcredentials.Delete(context.Background(), r.Identity, r.UserID, credential.ID) })
	var last, expired atomic.Value
	conf := inFrontOfPlacement(t, func(w http.ResponseWriter, call *http.Request, placement http.Handler) {
		token := call.Header.Get("X-Auth-Token")
		last.Store(token)
		if expired.Load() == token {
			call.Header.Set("X-Auth-Token", "expired")
		}
		placement.ServeHTTP(w, call)
	})
	keystone := newLink(t, keystonePort)
	conf += "timeout = 2\nauth_url = http://" + keystone.Listen + "\nauth_type = v3applicationcredential\n" +
		"application_credential_id = " + credential.ID + "\n"

	refused := run(t, r.Lab, conf+"application_credential_secret = wrong\n", "serve")
	cloud.Want(t, "the exit code on bad credentials", refused.code, 1)
	holds(t, refused.stderr, "credentials were refused")

	keystone.Stop()
	r.start(conf + "application_credential_secret = " + credential.Secret + "\n")
	r.wantFailure(cloud.Request{}, "Keystone")
	keystone.heal()
	r.place(cloud.Request{})
	for placed, harm := range []func(){keystone.cutOff, keystone.hang} {
		harm()
		r.place(cloud.Request{}) // a good token needs no Keystone
		expired.Store(last.Load())
		r.wantFailure(cloud.Request{}, "Keystone")
		keystone.heal()
		keystone.slow(200)
		r.place(cloud.Request{})
		keystone.heal()
		r.awaitAllocations(3 + 2*placed)
	}
}

func TestACellThatHangsIsSkippedUntilItRecovers(t *testing.T) {
	c := cloud.Attach(t)
	r := &rig{c, t, c.NewCaller()}
	database := newLink(t, databasePort)
	p := r.start(database.asCell(c, "cell2"))
	whole := cloud.Request{Flavor: cloud.Flavor{VCPUs: 32, RAMMB: 512}}
	database.hang()
	r.Eventually("the cell to be set aside", func() bool { return p.metric(`crossfill_cell_up{cell="cell2"}`) == 0 })
	for _, host := range []string{"compute1", "compute2"} {
		cloud.Want(t, "the host", r.place(whole)[0].Host, host)
	}
	r.wantFailure(whole, "1 in the unreachable cell cell2")
	for _, harm := range []func(){database.cutOff, database.Stop} {
		database.heal()
		harm()
		r.wantFailure(whole, "Cells not answering: cell2")
	}
	database.heal()
	database.slow(50)
	cloud.Want(t, "the host", r.place(whole)[0].Host, "compute3")
}

func TestBrokersFailUnderLoad(t *testing.T) {
	cloud.Slow(t)
	r := newRig(t, cloud.Rows{Count: 10, VCPUs: 2048, RAMMB: 1 << 21, DiskGB: 10000})
	brokers := []link{newLink(t, brokerPort), newLink(t, brokerPort), newLink(t, brokerPort)}
	r.start(asBrokers(brokers...))
	var (
		mu      sync.Mutex
		answers []cloud.Answer
		callers sync.WaitGroup
	)
	load, stop := context.WithCancel(t.Context())
	for range 4 {
		callers.Go(func() {
			for load.Err() == nil {
				got, err := r.caller.Select(cloud.Request{Flavor: tiny})
				assert.NoError(t, err)
				mu.Lock()
				answers = append(answers, got...)
				mu.Unlock()
			}
		})
	}
	goesOn := func() {
		count := func() int { mu.Lock(); defer mu.Unlock(); return len(answers) }
		before := count()
		r.Eventually("more answers", func() bool { return count() > before+8 })
	}
	for _, broker := range brokers {
		broker.Stop()
		goesOn()
		broker.heal()
	}
	for _, harm := range []func(link){link.Stop, link.cutOff, func(l link) { l.slow(300) }} {
		for _, broker := range brokers {
			harm(broker)
		}
		time.Sleep(time.Second)
		for _, broker := range brokers {
			broker.heal()
		}
		goesOn()
	}
	stop()
	callers.Wait()
	cloud.Want(t, "allocations", r.Consumers(), nodesOf(answers))
}

func TestARequestThatComesTwiceIsClaimedOnce(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 2})
	r.start("")
	request := cloud.Request{Instances: cloud.NewUUIDs(2), Flavor: cloud.Flavor{VCPUs: 16, RAMMB: 512}}
	first := nodesOf(r.place(request))
	cloud.Want(t, "the second answer", nodesOf(r.place(request)), first)
	cloud.Want(t, "allocations", r.Consumers(), first)
}

func TestACallerThatHasGoneGetsNoClaim(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	// A scheduler leaves its queue behind, where this boot's call is lost, so the boot stays pending.
	r.start("").Stop()
	pending := r.Create(cloud.Boot{})
	r.Eventually("conductor's call", func() bool { return r.DropWaitingCalls() > 0 })
	placement := newLink(t, placementPort)
	p := r.start(placement.asPlacement() + "[oslo_messaging_rabbit]\nkombu_missing_consumer_retry_timeout = 1\n")
	late := func(instances []string) error {
		message := r.caller.Message(cloud.Request{Instances: instances})
		message.Context.Timestamp = time.Now().Add(-5 * time.Minute)
		return r.caller.Call(t.Context(), message, nil)
	}
	assert.Error(t, late(cloud.NewUUIDs(1)), "a late request for a server that nova does not await")
	assert.Empty(t, r.Consumers())
	cloud.Want(t, "stale requests", p.metric(`crossfill_requests_total{result="stale"}`), 1)
	cloud.Must(t, late(pending))

	placement.slow(1000)
	leaver := r.NewCaller()
	go func() { _, _ = leaver.Select(cloud.Request{Count: 3}) }()
	r.Eventually("the claim", func() bool { return len(r.Consumers()) == 4 })
	cloud.Must(t, leaver.Close())
	p.AwaitLog("The caller has gone")
	placement.heal()
	r.awaitAllocations(1)
}

func TestALargeBatchAndThoseBehindItGetHeartbeats(t *testing.T) {
	count := cloud.Size(100, 1000)
	r := newRig(t, cloud.Rows{Count: count/16 + 10})
	placement := newLink(t, placementPort)
	p := r.start(placement.asPlacement() + "[DEFAULT]\nexecutor_thread_pool_size = 8\n")
	placement.slow(3000)
	time.AfterFunc(4*time.Second, func() { placement.Toxics.ResetToxics(context.Background()) })
	peak := make(chan float64, 1)
	time.AfterFunc(2*time.Second, func() { peak <- p.metric("crossfill_requests_in_flight") })
	requests := slices.Repeat([]cloud.Request{{Timeout: 2 * time.Second}}, 100)
	requests[0].Count = count
	r.atOnce(requests)
	cloud.Want(t, "allocations", len(r.Consumers()), count+99)
	cloud.Want(t, "requests in flight under overload", <-peak, 8)
}

func TestAnOversizedHintIsRefused(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	r.start("")
	r.wantFailure(cloud.Request{Hints: map[string][]string{"same_host": cloud.NewUUIDs(30000)}}, "the limits are")
	r.place(cloud.Request{})
}

func copyOf(t *testing.T, call *http.Request) io.ReadCloser {
	body, err := io.ReadAll(call.Body)
	assert.NoError(t, err)
	return io.NopCloser(bytes.NewReader(body))
}
