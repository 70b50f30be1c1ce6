package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	// mostUntold bounds the claims that wait for a slow broker.
	mostUntold = 10_000
	// newsLifetime allows for the clocks of two controllers to differ, as nova's heartbeats do.
	newsLifetime = 30 * time.Second
	// Another process's claim in flight counts for this long, unless it says more.
	heldFor       = 5 * time.Second
	heldPerServer = 20 * time.Millisecond
)

// ErrStaleNews marks a message that is too old, or comes after a later one.
var ErrStaleNews = errors.New("the message is stale")

// peers is this process's exchange of claims with the others. It only helps: Placement has the last word on every claim.
type peers struct {
	self string
	// untold is nil until somebody asks for news.
	untold   []Claim
	sequence uint64
	wake     chan struct{}
	last     map[string]News // without Claims, by owner
}

func newPeers() peers {
	return peers{self: uuid.NewString(), wake: make(chan struct{}, 1), last: map[string]News{}}
}

func (p *peers) tell(stage Stage, claims []*claim) {
	if p.untold == nil || len(claims) == 0 || len(p.untold)+len(claims) > mostUntold {
		return
	}
	for _, c := range claims {
		p.untold = append(p.untold, claimOf(stage, c))
	}
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *peers) forgetSilent() {
	maps.DeleteFunc(p.last, func(_ string, n News) bool { return time.Since(n.Sent) > newsLifetime })
}

// Tell passes this process's claims to send, in order, until the context ends.
func (f *Fleet) Tell(ctx context.Context, send func(News)) {
	for {
		f.mu.Lock()
		f.peers.sequence++
		news := News{Version: newsVersion, Owner: f.peers.self, Sequence: f.peers.sequence, Sent: time.Now(), Claims: f.peers.untold}
		f.peers.untold = []Claim{}
		f.mu.Unlock()
		if len(news.Claims) > 0 {
			send(news)
		}
		select {
		case <-ctx.Done():
			return
		case <-f.peers.wake:
		}
	}
}

// Hear takes in another process's claims, or says why it drops them all.
func (f *Fleet) Hear(news News) (err error) {
	if news.Owner == f.peers.self {
		return nil
	}
	servers, err := news.servers()
	if err != nil {
		return err
	}
	f.update(func(ed *edit) {
		if time.Since(news.Sent).Abs() > newsLifetime || news.Sequence <= ed.peers.last[news.Owner].Sequence {
			err = ErrStaleNews
			return
		}
		ed.peers.last[news.Owner] = News{Sequence: news.Sequence, Sent: news.Sent}
		expires := time.Now().Add(heldFor + time.Duration(len(servers))*heldPerServer)
		for i, told := range news.Claims {
			if e := ed.entries[told.Host]; e != nil {
				ed.hear(told.Stage, &claim{server: servers[i], host: e, owner: news.Owner, large: told.Large, expires: expires})
			}
		}
	})
	return err
}

func (ed *edit) hear(stage Stage, c *claim) {
	at := slices.IndexFunc(c.host.claims, func(other *claim) bool { return other.owner == c.owner && other.server.UUID == c.server.UUID })
	switch {
	case at >= 0:
		c = c.host.claims[at]
	case stage == Released:
		ed.readLater(c.host, 0)
		return
	default:
		ed.hold(c)
	}
	switch stage {
	case Committed:
		ed.commit(c)
	case Released:
		ed.release(c)
	}
}

func claimOf(stage Stage, c *claim) Claim {
	s := c.server
	told := Claim{
		Stage: stage, Host: c.host.row.UUID, Large: c.large, Consumer: s.UUID, ProjectID: s.ProjectID, ImageID: s.ImageID,
		VCPUs: s.Flavor.VCPUs, MemoryMB: s.Flavor.MemoryMB, DiskGB: s.Flavor.RootGB + s.Flavor.EphemeralGB, BandwidthMbps: s.BandwidthMbps,
		Allocations: map[string]map[string]int64{}, Hardware: s.Hardware,
	}
	for _, a := range s.Allocations {
		told.Allocations[a.Provider] = a.Resources.Named()
	}
	return told
}
