package model

import "time"

// GroupPolicy is nova's policy for a server group.
type GroupPolicy string

// The policies that nova has.
const (
	Affinity         GroupPolicy = "affinity"
	AntiAffinity     GroupPolicy = "anti-affinity"
	SoftAffinity     GroupPolicy = "soft-affinity"
	SoftAntiAffinity GroupPolicy = "soft-anti-affinity"
)

// Hard reports whether a filter enforces the policy.
func (p GroupPolicy) Hard() bool { return p == Affinity || p == AntiAffinity }

// Together reports whether the members want one host.
func (p GroupPolicy) Together() bool { return p == Affinity || p == SoftAffinity }

// Apart reports whether the members want a host each.
func (p GroupPolicy) Apart() bool { return p == AntiAffinity || p == SoftAntiAffinity }

// Group is the server group of a request.
type Group struct {
	UUID   string
	Policy GroupPolicy
	// MaxPerHost is the anti-affinity rule max_server_per_host, at least 1.
	MaxPerHost int
	// Members may include the request's own servers.
	Members []Member
	// Occupied counts the live members on each host, by the host's name. The
	// pipeline adds each server of a batch as it is placed, so a filter or
	// weigher looks a host up when it is asked and keeps no copy.
	Occupied map[string]int
}

// Member is a server of a group.
type Member struct {
	UUID string
	// Hosts has the server's host first, and the other end of a move in
	// progress. It is empty for a server that is on no host. A deleted server
	// keeps its last host.
	Hosts   []string
	Deleted bool

	// The rest is read only for a request that names a batch policy.
	Hints    map[string][]string
	Demand   Resources
	PlacedAt time.Time
}

// Occupancy counts the live members on each host.
func Occupancy(members []Member) map[string]int {
	counts := map[string]int{}
	for _, m := range members {
		if m.Deleted {
			continue
		}
		for _, host := range m.Hosts {
			counts[host]++
		}
	}
	return counts
}
