package model

import (
	"slices"
	"strings"
)

// Aggregate is one of nova's host aggregates.
type Aggregate struct {
	UUID     string
	Name     string
	Metadata map[string]string
	// Hosts has the names of all its hosts, where the whole fleet has been read.
	Hosts []string
}

// Membership is the aggregates that a host is in. Hosts in the same
// aggregates share one, and a host in none has nil.
type Membership struct {
	Aggregates []Aggregate
}

// All returns the aggregates, oldest first.
func (m *Membership) All() []Aggregate {
	if m == nil {
		return nil
	}
	return m.Aggregates
}

// Has reports whether one of the aggregates has that UUID.
func (m *Membership) Has(uuid string) bool {
	return slices.ContainsFunc(m.All(), func(a Aggregate) bool { return a.UUID == uuid })
}

// Values returns the whole value of a metadata key in each aggregate that has it.
func (m *Membership) Values(key string) []string {
	var values []string
	for _, a := range m.All() {
		if value, ok := a.Metadata[key]; ok {
			values = append(values, value)
		}
	}
	return values
}

// Items is Values with each value split on commas and trimmed, as nova's filters read it.
func (m *Membership) Items(key string) []string {
	var items []string
	for _, value := range m.Values(key) {
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// Zone returns the host's availability zone, or fallback if no aggregate sets one.
func (m *Membership) Zone(fallback string) string {
	if zones := m.Values("availability_zone"); len(zones) > 0 {
		return zones[0]
	}
	return fallback
}
