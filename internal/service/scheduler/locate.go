package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/db"
)

// record is what nova's databases know of a server.
type record struct {
	db.Mapping
	db.Server
	// inCell is false while conductor has yet to make the server's row.
	inCell   bool
	cellDown bool
}

func (s *Service) records(ctx context.Context, uuids []string) (map[string]record, error) {
	mappings, err := s.DB.Mappings(ctx, uuids)
	if err != nil {
		return nil, err
	}
	records := make(map[string]record, len(mappings))
	byCell := map[string][]string{}
	for id, m := range mappings {
		if records[id] = (record{Mapping: m}); m.Cell != "" && !m.Buried() {
			byCell[m.Cell] = append(byCell[m.Cell], id)
		}
	}
	for cell, ids := range byCell {
		servers, up := s.fleet.Servers(ctx, cell, ids)
		for _, id := range ids {
			server, inCell := servers[id]
			records[id] = record{Mapping: mappings[id], Server: server, inCell: inCell, cellDown: !up}
		}
	}
	return records, nil
}

// locate finds the hosts of servers. The databases lag behind a claim, so
// Placement is asked about each server that may have one. Unless the answer
// must be exact, this process's own recent claims are taken on trust.
func (t *task) locate(ctx context.Context, uuids []string, exact bool) ([]model.Member, error) {
	uuids = slices.DeleteFunc(slices.Clone(uuids), func(id string) bool { return uuid.Validate(id) != nil })
	records, err := t.records(ctx, uuids)
	if err != nil {
		return nil, err
	}
	var claimed map[string]string
	if !exact {
		claimed = t.fleet.Claimed()
	}
	own := make(map[string]bool, len(t.req.Instances))
	for _, id := range t.req.Instances {
		own[id] = true
	}

	members := make([]model.Member, len(uuids))
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(4)
	for i, id := range uuids {
		r, mapped := records[id]
		members[i] = model.Member{UUID: id, Hosts: r.Hosts, Deleted: r.Deleted, PlacedAt: r.Created}
		if !r.inCell {
			members[i].PlacedAt = time.Now()
		}
		switch {
		case own[id] || r.Buried() || r.inCell && !r.Seeking:
		case mapped && len(r.Hosts) == 0 && claimed[id] != "":
			members[i].Hosts = []string{claimed[id]}
		default:
			asking.Go(func() error { return t.addClaimedHosts(ctx, &members[i]) })
		}
	}
	return members, asking.Wait()
}

func (t *task) addClaimedHosts(ctx context.Context, m *model.Member) error {
	holding, err := t.Placement.Holding(ctx, m.UUID)
	if err != nil || len(holding) == 0 {
		return err
	}
	add := func() (found bool) {
		for provider := range holding {
			if host := t.fleet.Host(provider); host != nil {
				if found = true; !slices.Contains(m.Hosts, host.Name) {
					m.Hosts = append(m.Hosts, host.Name)
				}
			}
		}
		return found
	}
	if !add() {
		// Another process has seen a new host first.
		err = t.fleet.Reload(context.WithoutCancel(ctx))
		add()
	}
	return err
}
