package model

import (
	"maps"
	"slices"
	"time"
)

// Server is a server on a host, with all that it takes there. It is plain data.
type Server struct {
	UUID      string
	ProjectID string
	ImageID   string
	// Flavor is never nil. Servers may share one.
	Flavor  *Flavor
	Created time.Time
	// Building counts it as one of its host's I/O operations.
	Building bool

	// Allocations are its claim in Placement.
	Allocations   []Allocation
	BandwidthMbps int64
	// Hardware is nil unless it takes NUMA cells or PCI devices.
	Hardware *HardwareUse
}

// Allocation is what a server holds on one provider.
type Allocation struct {
	Provider  string
	Resources Resources
}

// AllocationsOf lists amounts that are given by provider.
func AllocationsOf(byProvider map[string]Resources) []Allocation {
	all := make([]Allocation, 0, len(byProvider))
	for _, provider := range slices.Sorted(maps.Keys(byProvider)) {
		all = append(all, Allocation{provider, byProvider[provider]})
	}
	return all
}

// On returns what the server holds on a provider.
func (s *Server) On(provider string) Resources {
	for _, a := range s.Allocations {
		if a.Provider == provider {
			return a.Resources
		}
	}
	return nil
}

// HoldsAs reports whether two servers have the same allocations.
func (s *Server) HoldsAs(other *Server) bool {
	return len(s.Allocations) == len(other.Allocations) &&
		!slices.ContainsFunc(s.Allocations, func(a Allocation) bool { return !a.Resources.Equal(other.On(a.Provider)) })
}
