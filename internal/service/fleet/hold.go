package fleet

import (
	"maps"
	"slices"
	"time"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
)

// Hold is a decision whose servers count on their hosts, in this process, while they are claimed.
type Hold struct {
	model.Decision
	fleet    *Fleet
	pipeline *decide.Pipeline
	request  *model.Request
	// claims has each host's servers in order.
	claims map[*entry][]held
}

type held struct {
	*claim
	candidate *model.Candidate
}

// Reserve decides over the fleet and holds the hosts picked, in one step. A
// refusal holds nothing. The caller ends any other hold with Commit or Release.
func (f *Fleet) Reserve(pipeline *decide.Pipeline, in decide.Input) (*Hold, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	in.Hosts = f.hosts
	decision, err := pipeline.Decide(in)
	h := &Hold{Decision: decision, fleet: f, pipeline: pipeline, request: in.Request, claims: map[*entry][]held{}}
	if err != nil || decision.Refused {
		return h, err
	}
	// A claim can outlive its request by minutes, so it keeps only what it needs.
	server, now := &model.Request{Guest: in.Request.Guest, Demand: in.Request.Demand}, in.Now
	for _, pick := range decision.Picks {
		e, candidate := f.entries[pick.Host.UUID], pick.Candidate
		c := &claim{consumer: pick.Instance, consume: func(host *model.Host) *model.Host {
			return pipeline.Consume(server, host, candidate, now)
		}}
		if candidate != nil {
			c.amounts = candidate.Allocations[pick.Host.UUID]
			e.hold(c)
		}
		h.claims[e] = append(h.claims[e], held{c, candidate})
	}
	for e := range h.claims {
		f.publish(e)
	}
	return h, nil
}

// HostUUIDs returns each picked host once.
func (h *Hold) HostUUIDs() []string {
	uuids := map[string]bool{}
	for _, pick := range h.Picks {
		uuids[pick.Host.UUID] = true
	}
	return slices.Collect(maps.Keys(uuids))
}

// Commit records that Placement has the claims.
func (h *Hold) Commit() {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	for e, claims := range h.claims {
		for _, c := range claims {
			c.committedAt = time.Now()
		}
		h.fleet.readLater(e, claimRecheck)
	}
}

// Release takes the servers off their hosts again. It may be repeated, and may follow Commit.
func (h *Hold) Release() {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	for e, claims := range h.claims {
		for _, c := range claims {
			e.release(c.claim, time.Now())
		}
		h.fleet.publish(e)
		// A read under way may have seen the claim, and would bring it back.
		h.fleet.readLater(e, secondLook)
	}
}

// Claimed returns the host's name for each server that this process has lately claimed.
func (f *Fleet) Claimed() map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	hosts := map[string]string{}
	// A host with committed claims is always due to be read again.
	for e := range f.due {
		for _, c := range e.claims {
			if !c.committedAt.IsZero() {
				hosts[c.consumer] = e.row.Name
			}
		}
	}
	return hosts
}
