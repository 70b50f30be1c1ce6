package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/tenant/cloud"
)

// groupOf names the server group of an entry. One that is kept apart has a group of its own, since nova keeps
// that group's rule under any scheduler and in every later move. No batch has a slash in its name.
func (b *Batch) groupOf(e Entry) string {
	if b.Apart[e.Name] {
		return b.label() + "/" + e.Name
	}
	return b.label()
}

// groups are the server groups of a batch, by name.
type groups map[string]cloud.Group

// readGroups also finds the groups of entries that have left the file.
func (b *Batch) readGroups(ctx context.Context, c cloud.API) (groups, error) {
	all, err := c.AllGroups(ctx)
	found := groups{}
	for _, g := range slices.Backward(all) { // Of two with one name, the fuller stays.
		if batch, _, _ := strings.Cut(g.Name, "/"); batch == b.label() {
			found[g.Name] = g
		}
	}
	return found, err
}

// absentGroups names the groups that the file needs and the cloud lacks. The batch's own is first.
func (b *Batch) absentGroups(have groups) []string {
	names := []string{b.label()}
	for _, e := range b.Entries {
		names = append(names, b.groupOf(e))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return have[name].ID != "" })
}

func (b *Batch) createGroups(ctx context.Context, c cloud.API, have groups, names []string) error {
	for _, name := range names {
		policy := cloud.StrictlyApart
		if name == b.label() {
			policy = map[string]string{packPolicy: cloud.Together, gridPolicy: cloud.Apart}[b.Policy]
		}
		id, err := c.CreateGroup(ctx, name, policy)
		if err != nil {
			return err
		}
		have[name] = cloud.Group{ID: id, Name: name}
	}
	return nil
}

func deleteGroups(ctx context.Context, c cloud.API, names []string) error {
	// The batch's own goes last, so that a run after an interruption knows that there was one before it.
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		if err := c.DeleteGroups(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// checkApart refuses to call servers apart that were booted before the file said so.
func (b *Batch) checkApart(have groups, kept map[string]cloud.Server) error {
	for _, e := range b.Entries {
		if !b.Apart[e.Name] {
			continue
		}
		for _, name := range e.Names() {
			if id := kept[name].ID; id != "" && !slices.Contains(have[b.groupOf(e)].Members, id) {
				return fmt.Errorf(`%s: line %d: server %q was booted without "apart", and nova cannot move a server to another group: `+
					`delete the entry's servers and run the command again, or remove "apart"`, b.Path, e.Line, name)
			}
		}
	}
	return nil
}

// fullest returns the members that the fullest of the growing groups has and will gain. The quota is for each group.
func (g groups) fullest(present []cloud.Server, requests []request) (has, gains int) {
	live := map[string]bool{}
	for _, s := range present {
		live[s.ID] = true
	}
	growth := map[string]int{}
	for _, r := range requests {
		growth[r.group] += r.Count
	}
	for name, more := range growth {
		members := len(slices.DeleteFunc(slices.Clone(g[name].Members), func(id string) bool { return !live[id] }))
		if members+more > has+gains {
			has, gains = members, more
		}
	}
	return has, gains
}
