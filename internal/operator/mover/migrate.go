package mover

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/tenant/cloud"
)

const (
	leastPoll, mostPoll = 250 * time.Millisecond, 5 * time.Second
	// abortPatience is how long a move may go on past its deadline before it is given up on.
	abortPatience = 5 * time.Minute
	// recordPatience is how long nova may take to close its record once the server is at rest.
	recordPatience = time.Minute
)

// errChanged means that the server is not as the plan had it, through no fault of a move.
var errChanged = errors.New("the server has changed or gone since the plan was made")

// migrate makes one move, and returns once nova has given back the room on the host that the server is not on.
func (m *Mover) migrate(ctx context.Context, move moves.Move) error {
	id := move.Before.UUID
	s, err := m.Nova.Server(ctx, id)
	if hasStatus(err, http.StatusNotFound) || err == nil && (s.Host != move.From || s.Task != "" || (s.State == "stopped") != move.Stopped) {
		return errChanged
	} else if err != nil {
		return err
	}
	// After any other error nova may have taken the request.
	if err := m.Nova.Migrate(ctx, id, move.To, move.Stopped); hasStatus(err, http.StatusNotFound) {
		return errChanged
	} else if cloud.Refused(err) {
		return err
	}
	s, aborted, err := m.follow(ctx, move)
	if err != nil {
		return err
	}
	record, err := m.awaitRecord(ctx, id)
	switch {
	case s.State == "error":
		return errors.New("the server is now in ERROR")
	case s.Host == move.To:
		return nil
	case aborted:
		return fmt.Errorf("it was aborted after %v", m.Timeout)
	case err != nil:
		return err
	}
	return fmt.Errorf("nova's migration ended as %q; see `openstack server event list %s`", record.Status, id)
}

// follow waits until the server is at rest. It confirms a cold migration, and aborts a live one that is overdue.
func (m *Mover) follow(ctx context.Context, move moves.Move) (s Server, aborted bool, err error) {
	id, began := move.Before.UUID, time.Now()
	for {
		if err := cloud.Pause(ctx, min(max(time.Since(began)/10, leastPoll), mostPoll)); err != nil {
			return s, aborted, err
		}
		s, err = m.Nova.Server(ctx, id)
		switch late := time.Since(began) - m.Timeout; {
		case hasStatus(err, http.StatusNotFound):
			return s, aborted, errChanged
		case err == nil && s.Task == "" && s.State != "resized":
			return s, aborted, nil
		case late > abortPatience:
			return s, aborted, errors.Join(fmt.Errorf("it has not ended in %v, and could not be aborted", m.Timeout+abortPatience), err)
		case err != nil:
		case s.Task == "":
			// A repeat while nova is confirming is refused, and does no harm.
			_ = m.Nova.Confirm(ctx, id)
		case late > 0 && !move.Stopped && !aborted:
			// nova refuses while the migration is starting or ending, so this is tried at each look.
			record, err := m.lastMigration(ctx, id)
			aborted = err == nil && m.Nova.Abort(ctx, record) == nil
		}
	}
}

func (m *Mover) lastMigration(ctx context.Context, server string) (Migration, error) {
	records, err := m.Nova.Migrations(ctx, url.Values{"instance_uuid": {server}})
	if err == nil && len(records) == 0 {
		err = errors.New("nova has not started the migration")
	}
	if err != nil {
		return Migration{}, err
	}
	return records[0], nil
}

var ended = []string{"completed", "confirmed", "error", "failed", "cancelled", "reverted"}

func (m *Mover) awaitRecord(ctx context.Context, server string) (Migration, error) {
	for began := time.Now(); ; {
		record, err := m.lastMigration(ctx, server)
		if err != nil || slices.Contains(ended, record.Status) || time.Since(began) > recordPatience {
			return record, err
		}
		if err := cloud.Pause(ctx, leastPoll); err != nil {
			return record, err
		}
	}
}

// confirmLeftovers ends the cold migrations that a killed run left, which hold room on the hosts that it was emptying.
func (m *Mover) confirmLeftovers(ctx context.Context) error {
	closed := WithReason(m.reasons, Drained, Maintenance, Consolidating)
	if len(closed) == 0 {
		return nil
	}
	records, err := m.Nova.Migrations(ctx, url.Values{"status": {"finished"}, "migration_type": {"migration"}})
	for _, record := range records {
		if slices.Contains(closed, record.Source) && m.Nova.Confirm(ctx, record.Server) == nil {
			m.say("confirmed the cold migration of %s", record.Server)
		}
	}
	return err
}
