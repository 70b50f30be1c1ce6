package placement

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/keystone"
	"nova-crossfill/internal/openstack/nova/conf"
)

// exchange is a call that the client must make, and the answer. Status 0 cuts the connection.
type exchange struct {
	call   string
	status int
	answer string
}

func scripted(t *testing.T, script ...exchange) *Client {
	calls := make(chan exchange, len(script))
	for _, e := range script {
		calls <- e
	}
	close(calls)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		next := <-calls
		if got := strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.URL.Path, body)); got != next.call {
			t.Errorf("got the call\n%s\nwant\n%s", got, next.call)
		}
		if next.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.answer)
	}))
	t.Cleanup(func() {
		server.Close()
		if len(calls) > 0 {
			t.Errorf("never called: %s", (<-calls).call)
		}
	})
	c, err := conf.Parse("nova.conf", "[placement]\nauth_type = none\nendpoint_override = "+server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return New(keystone.New(c, "placement", "placement"))
}

func conflict(code, detail string) string {
	text, _ := json.Marshal(map[string][]Error{"errors": {{Status: http.StatusConflict, Code: code, Detail: detail}}})
	return string(text)
}

func oneClaim() []*Claim {
	return []*Claim{{Consumer: "vm", ProjectID: "p", UserID: "u", Candidate: &model.Candidate{
		Allocations: map[string]model.Resources{"new": {2}}, Mappings: map[string][]string{"": {"new"}},
	}}}
}

func post(allocations, generation string) string {
	return `POST /allocations {"vm":{"allocations":` + allocations + `,"project_id":"p","user_id":"u","consumer_generation":` + generation + `}}`
}

const (
	onNew    = `{"new":{"resources":{"VCPU":2}}}`
	onOld    = `{"old":{"resources":{"VCPU":2}}}`
	onBoth   = `{"new":{"resources":{"VCPU":2}},"old":{"resources":{"VCPU":2}}}`
	withMaps = onNew + `,"mappings":{"":["new"]}`
)

var consumerExists = exchange{post(withMaps, "null"), 409, conflict("placement.concurrent_update", "consumer generation conflict - expected 3")}

func TestAnEvacuationKeepsItsSourceAndIsUndoneToIt(t *testing.T) {
	client, claims := scripted(t, consumerExists,
		exchange{"GET /allocations/vm", 200, `{"allocations":` + onOld + `,"consumer_generation":3}`},
		exchange{post(onBoth, "3"), 204, ""},
		exchange{post(onOld, "4"), 204, ""},
	), oneClaim()
	claims[0].Adds = true
	if err := errors.Join(client.Claim(t.Context(), claims), client.Undo(t.Context(), claims)); err != nil {
		t.Error(err)
	}
}

func TestAnEmptyConsumerIsClaimedAtGenerationZero(t *testing.T) {
	client := scripted(t, consumerExists, exchange{"GET /allocations/vm", 200, `{"allocations":{}}`}, exchange{post(withMaps, "0"), 204, ""})
	if err := client.Claim(t.Context(), oneClaim()); err != nil {
		t.Error(err)
	}
}

func TestOnlyAProviderConflictIsRepeated(t *testing.T) {
	client := scripted(t,
		exchange{post(withMaps, "null"), 409, conflict("placement.concurrent_update", "Inventory and/or allocations changed")},
		exchange{post(withMaps, "null"), 409, conflict("placement.undefined_code", "Unable to allocate inventory")},
	)
	if err := client.Claim(t.Context(), oneClaim()); !errors.Is(err, ErrNoRoom) {
		t.Errorf("got %v", err)
	}
}

func TestALostAnswerLeavesTheClaimInDoubt(t *testing.T) {
	client, claims := scripted(t,
		exchange{post(withMaps, "null"), 0, ""},
		exchange{"GET /allocations/vm", 200, `{"allocations":{}}`},
		exchange{"GET /allocations/vm", 200, `{"allocations":` + onOld + `,"consumer_generation":1}`},
		exchange{"GET /allocations/vm", 200, `{"allocations":` + onNew + `,"consumer_generation":1}`},
		exchange{post("{}", "1"), 204, ""},
	), oneClaim()
	if err := client.Claim(t.Context(), claims); !errors.Is(err, ErrUnavailable) || !claims[0].InDoubt() {
		t.Fatalf("got %v, in doubt: %t", err, claims[0].InDoubt())
	}
	// It is not there yet; then somebody else's is; then it has landed.
	for range 3 {
		if err := client.UndoIfHeld(t.Context(), claims); err != nil {
			t.Error(err)
		}
	}
}

func TestCandidatesAreFiledUnderTheirRoots(t *testing.T) {
	client := scripted(t, exchange{"GET /allocation_candidates", 503, ""}, exchange{"GET /allocation_candidates", 200, `{
		"allocation_requests": [{"allocations": {"host": {"resources": {"VCPU": 1}}, "gpu": {"resources": {"VGPU": 1}}}, "mappings": {"1": ["gpu"]}}],
		"provider_summaries": {
			"host": {"resources": {"VCPU": {"capacity": 8, "used": 2}}, "traits": ["A"], "root_provider_uuid": "host"},
			"gpu": {"resources": {"VGPU": {"capacity": 4, "used": 0}}, "traits": [], "root_provider_uuid": "host"}}}`})
	offers, err := client.Candidates(t.Context(), model.Query{}, 1)
	if err != nil {
		t.Fatal(err)
	}
	host := offers.Providers["host"]
	if len(offers.Candidates) != 1 || len(offers.Candidates["host"]) != 1 || !offers.Partial || host.Used.Of(model.VCPU) != 2 || !host.Traits.Has("A") {
		t.Errorf("got %+v", offers)
	}
}

func TestAClaimOutlastsARateLimit(t *testing.T) {
	claim := post(withMaps, "null")
	client := scripted(t, exchange{claim, 429, "slow down"}, exchange{claim, 204, ""})
	if err := client.Claim(t.Context(), oneClaim()); err != nil {
		t.Error(err)
	}
}
