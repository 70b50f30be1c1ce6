package mover

import (
	"context"
	"fmt"
	"time"

	"nova-crossfill/internal/openstack/api"
)

// leastTokenLife is too short for any move.
const leastTokenLife = 20 * time.Second

// timeToMove renews the token if it would not outlive a move, and returns how long the next may take.
// nova uses the caller's token when a move ends, and puts the server in ERROR if it is refused then.
func (m *Mover) timeToMove(ctx context.Context) (time.Duration, error) {
	token, err := persist(ctx, func() (api.Token, error) { return m.cloud.Token(ctx, m.Timeout+abortPatience) })
	if err != nil || m.ServiceToken || token.Expires.IsZero() {
		return m.Timeout, err
	}
	life := time.Until(token.Expires).Truncate(time.Second)
	if life < leastTokenLife {
		return 0, fmt.Errorf("the token ends in %v and cannot be renewed for longer, so a move could leave its server "+
			"in ERROR; use credentials with a password, or set [service_user] in nova.conf", life)
	}
	// The rest is for the abort.
	timeout := min(m.Timeout, max(life-abortPatience, life/2))
	if timeout < m.Timeout && !m.warnedOfToken {
		m.warnedOfToken = true
		m.say("a token lasts %v and nova.conf has no [service_user], so a move is aborted after %v", life, timeout)
	}
	return timeout, nil
}
