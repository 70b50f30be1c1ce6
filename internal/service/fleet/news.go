package fleet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
)

const newsVersion = 1

// News is what one process tells the others of its claims.
type News struct {
	Version  int       `json:"version"`
	Owner    string    `json:"owner"`
	Sequence uint64    `json:"sequence"`
	Sent     time.Time `json:"sent"`
	Claims   []Claim   `json:"claims"`
}

// Stage is how far a claim has come.
type Stage string

// The stages.
const (
	Held      Stage = "held"
	Committed Stage = "committed"
	Released  Stage = "released"
)

// Claim is one server's claim. It is whole at every stage, so a lost message spoils no later one.
type Claim struct {
	Stage     Stage  `json:"stage"`
	Host      string `json:"host"`
	Consumer  string `json:"consumer"`
	ProjectID string `json:"project_id"`
	ImageID   string `json:"image_id,omitempty"`
	Large     bool   `json:"large,omitempty"`

	VCPUs         int64 `json:"vcpus"`
	MemoryMB      int64 `json:"memory_mb"`
	DiskGB        int64 `json:"disk_gb"`
	BandwidthMbps int64 `json:"bandwidth_mbps,omitempty"`
	// Allocations has the amounts by provider and then by class name, since each process numbers the classes for itself.
	Allocations map[string]map[string]int64 `json:"allocations"`
	Hardware    *model.HardwareUse          `json:"hardware,omitempty"`
}

func (n *News) servers() ([]*model.Server, error) {
	switch {
	case n.Version != newsVersion:
		return nil, fmt.Errorf("its version is %d, not %d", n.Version, newsVersion)
	case n.Owner == "" || len(n.Claims) > mostUntold:
		return nil, errors.New("it has no owner, or too many claims")
	}
	servers := make([]*model.Server, len(n.Claims))
	for i := range n.Claims {
		var err error
		if servers[i], err = n.Claims[i].server(); err != nil {
			return nil, fmt.Errorf("the claim of %.40q: %w", n.Claims[i].Consumer, err)
		}
	}
	return servers, nil
}

func (c *Claim) server() (*model.Server, error) {
	amounts := []int64{c.VCPUs, c.MemoryMB, c.DiskGB, c.BandwidthMbps}
	byProvider := map[string]model.Resources{}
	for provider, named := range c.Allocations {
		for name, amount := range named {
			// No host that this process knows has a class that it does not.
			if class, known := model.KnownClass(name); known {
				byProvider[provider], amounts = byProvider[provider].With(class, amount), append(amounts, amount)
			}
		}
	}
	switch {
	case c.Consumer == "" || !slices.Contains([]Stage{Held, Committed, Released}, c.Stage):
		return nil, errors.New("it has no consumer, or no known stage")
	case slices.Min(amounts) < 0 || slices.Max(amounts) > math.MaxInt32:
		return nil, errors.New("an amount is not one that Placement can count")
	}
	return &model.Server{
		UUID: c.Consumer, ProjectID: c.ProjectID, ImageID: c.ImageID, Created: time.Now(), Building: true,
		Flavor:      &model.Flavor{VCPUs: c.VCPUs, MemoryMB: c.MemoryMB, RootGB: c.DiskGB},
		Allocations: model.AllocationsOf(byProvider), BandwidthMbps: c.BandwidthMbps, Hardware: c.Hardware,
	}, nil
}
