package placement

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"nova-crossfill/internal/core/model"
)

var (
	// ErrNoRoom means that a provider has changed, and cannot give what was claimed.
	ErrNoRoom = errors.New("the host has no room")
	// ErrAlreadyHeld means that a server has allocations, and its claim is not one that adds to them.
	ErrAlreadyHeld = errors.New("the server already has allocations")
	// ErrConsumerChanged means that something else is changing the server's allocations.
	ErrConsumerChanged = errors.New("another process is changing the server's allocations")
)

// Claim is one server's share of a host.
type Claim struct {
	Consumer, ProjectID, UserID string
	Candidate                   *model.Candidate
	// Adds lets the claim join allocations that the consumer has, as an evacuation's does.
	Adds bool

	before holding
	state  claimState
}

type claimState int

const (
	absent claimState = iota
	applied
	unknown // the call was cut off, and may even yet be applied
)

// InDoubt reports whether the claim's answer was lost.
func (c *Claim) InDoubt() bool { return c.state == unknown }

// holding is a consumer's allocations, as they are read and as they are written.
type holding struct {
	Allocations allocations         `json:"allocations"`
	Mappings    map[string][]string `json:"mappings,omitempty"`
	ProjectID   string              `json:"project_id"`
	UserID      string              `json:"user_id"`
	// Generation is an explicit null for a new consumer.
	Generation *int64 `json:"consumer_generation"`
}

// after is the consumer with the claim made. An evacuated server keeps its
// source allocation, and a provider on both sides keeps its old amounts.
func (c *Claim) after() holding {
	h := holding{Allocations: allocations{}, ProjectID: c.ProjectID, UserID: c.UserID, Generation: c.before.Generation}
	for provider, taken := range c.Candidate.Allocations {
		h.Allocations[provider] = amounts{taken.Named()}
	}
	maps.Copy(h.Allocations, c.before.Allocations)
	if len(c.before.Allocations) == 0 {
		h.Mappings = c.Candidate.Mappings
	}
	return h
}

// Claim makes all of the claims or none, in one transaction.
func (c *Client) Claim(ctx context.Context, claims []*Claim) error {
	// Most consumers are new, so their allocations are read only once Placement objects.
	err := c.claim(ctx, claims)
	if !errors.Is(err, ErrConsumerChanged) {
		return err
	}
	for _, claim := range claims {
		if claim.before, err = c.holding(ctx, claim.Consumer); err != nil {
			return err
		}
		if len(claim.before.Allocations) > 0 && !claim.Adds {
			return ErrAlreadyHeld
		}
	}
	if len(claims) == 1 && claims[0].before.Generation == nil {
		// A claim that was cut off leaves an empty consumer, which reads like no consumer at all.
		claims[0].before.Generation = new(int64)
	}
	return c.claim(ctx, claims)
}

func (c *Client) claim(ctx context.Context, claims []*Claim) error {
	body := make(map[string]holding, len(claims))
	for _, claim := range claims {
		body[claim.Consumer] = claim.after()
	}
	err := c.write(ctx, body)
	state := absent
	if err == nil {
		state = applied
	} else if errors.Is(err, ErrUnavailable) && mayHaveArrived(err) {
		state = unknown
	}
	for _, claim := range claims {
		claim.state = state
	}
	return err
}

// Holding returns what a consumer holds on each provider.
func (c *Client) Holding(ctx context.Context, consumer string) (map[string]model.Resources, error) {
	h, err := c.holding(ctx, consumer)
	return h.Allocations.vectors(), err
}

func (c *Client) holding(ctx context.Context, consumer string) (holding, error) {
	var h holding
	err := c.get(ctx, "allocations/"+url.PathEscape(consumer), &h)
	return h, err
}

const (
	timePerConsumer = 200 * time.Millisecond
	// Placement itself retries a provider conflict ten times before it reports one.
	conflictTries = 6
)

func (c *Client) write(ctx context.Context, body map[string]holding) error {
	for try := 1; ; try++ {
		err := c.do(ctx, call{method: http.MethodPost, path: "allocations", body: body, extraTime: time.Duration(len(body)-1) * timePerConsumer})
		refusal, refused := errors.AsType[*Error](err)
		switch {
		case !refused:
			return err
		case refusal.Code != "placement.concurrent_update":
			// A provider that has been deleted gives a 400, and one that is full a 409.
			if refusal.Status == http.StatusConflict || strings.Contains(refusal.Detail, "resource provider") {
				return fmt.Errorf("%w: %w", ErrNoRoom, err)
			}
			return err
		case strings.Contains(refusal.Detail, "consumer generation conflict"):
			return ErrConsumerChanged
		case try == conflictTries:
			return fmt.Errorf("%w: %w", ErrNoRoom, err)
		}
		time.Sleep(rand.N(time.Duration(try) * 50 * time.Millisecond))
	}
}
