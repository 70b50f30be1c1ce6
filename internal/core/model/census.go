package model

import (
	"cmp"
	"maps"
	"slices"
)

// Outlook is what the whole cloud tells of the servers that are still to come. Its zero value tells nothing.
type Outlook struct {
	// Fill is the share of the cloud's CPUs or of its RAM that is in use, whichever is greater.
	Fill float64
	// Mix has the sizes that take up most of the cloud. Their shares add up to 1.
	Mix    []SizeShare
	Scarce Scarce
	// Consolidating is set for a plan that empties hosts, those with the fewest servers first.
	Consolidating bool
}

// Size is the vCPUs and RAM of a flavor.
type Size struct{ VCPUs, MemoryMB int64 }

// SizeShare is a size and its part of the volume of all servers.
type SizeShare struct {
	Size
	Share float64
}

// mixLength bounds the work of weighing one host.
const mixLength = 6

// Census follows a cloud as its hosts change, so that an Outlook costs no look at them. Its zero value is an empty cloud.
type Census struct {
	hosts          int
	capacity, used Size
	sizes          map[Size]int
	// assets counts the hosts with each class and device, and traits those with each set.
	assets map[Asset]int
	traits map[Set]int
	// required traits are scarce if few hosts have them, and listed ones if any host lacks them.
	required, listed []string

	outlook       Outlook
	sizesChanged  int
	scarceIsStale bool
}

// SetTraits names the traits that some flavor requires, and those that the operator calls scarce.
func (c *Census) SetTraits(required, listed []string) {
	if !slices.Equal(required, c.required) || !slices.Equal(listed, c.listed) {
		c.required, c.listed, c.scarceIsStale = required, listed, true
	}
}

// Replace counts a host's change. before is nil for a new host, and after for one that has gone.
func (c *Census) Replace(before, after *Host) {
	if c.sizes == nil {
		c.sizes, c.assets, c.traits = map[Size]int{}, map[Asset]int{}, map[Set]int{}
	}
	before, after = hypervisorOrNone(before), hypervisorOrNone(after)
	c.countUse(before, -1)
	c.countUse(after, +1)
	if before.Traits != after.Traits || before.Facts != after.Facts || !slices.Equal(before.Capacity, after.Capacity) {
		c.countAssets(before, -1)
		c.countAssets(after, +1)
	}
	// Mostly one server has come or gone.
	gone, come := before.Servers, after.Servers
	for len(gone) > 0 && len(come) > 0 && gone[0] == come[0] {
		gone, come = gone[1:], come[1:]
	}
	for len(gone) > 0 && len(come) > 0 && gone[len(gone)-1] == come[len(come)-1] {
		gone, come = gone[:len(gone)-1], come[:len(come)-1]
	}
	c.countSizes(gone, -1)
	c.countSizes(come, +1)
}

var noHost = &Host{}

// A bare-metal node has no RAM in Placement, and is given out whole.
func hypervisorOrNone(h *Host) *Host {
	if h == nil || h.Capacity.Of(MemoryMB) == 0 {
		return noHost
	}
	return h
}

func (c *Census) countUse(h *Host, sign int64) {
	c.capacity = Size{c.capacity.VCPUs + sign*h.Capacity.Of(VCPU), c.capacity.MemoryMB + sign*h.Capacity.Of(MemoryMB)}
	c.used = Size{c.used.VCPUs + sign*h.Used.Of(VCPU), c.used.MemoryMB + sign*h.Used.Of(MemoryMB)}
}

func (c *Census) countAssets(h *Host, sign int) {
	if h == noHost {
		return
	}
	c.hosts, c.scarceIsStale = c.hosts+sign, true
	count(c.traits, h.Traits, sign)
	for class := range h.Capacity.All() {
		if class > Bandwidth {
			count(c.assets, Asset{Class: class}, sign)
		}
	}
	for i, pool := range h.Facts.PCI {
		device := deviceOf(pool.Tags)
		if !slices.ContainsFunc(h.Facts.PCI[:i], func(earlier PCIPool) bool { return deviceOf(earlier.Tags) == device }) {
			count(c.assets, Asset{Device: device}, sign)
		}
	}
}

func (c *Census) countSizes(servers []*Server, sign int) {
	for _, s := range servers {
		if s.Flavor.VCPUs > 0 && s.Flavor.MemoryMB > 0 {
			count(c.sizes, Size{s.Flavor.VCPUs, s.Flavor.MemoryMB}, sign)
			c.sizesChanged++
		}
	}
}

func count[K comparable](counts map[K]int, key K, by int) {
	if counts[key] += by; counts[key] == 0 {
		delete(counts, key)
	}
}

// Outlook sums up the cloud as it is now.
func (c *Census) Outlook() Outlook {
	if c.scarceIsStale {
		c.outlook.Scarce, c.scarceIsStale = c.scarce(), false
	}
	// Among thousands of sizes, one server changes nothing that is worth sorting them for.
	if c.sizesChanged > len(c.sizes)/32 {
		c.outlook.Mix, c.sizesChanged = c.mix(), 0
	}
	c.outlook.Fill = max(c.shares(c.used))
	return c.outlook
}

func (c *Census) shares(s Size) (cpu, ram float64) {
	return float64(s.VCPUs) / float64(max(1, c.capacity.VCPUs)), float64(s.MemoryMB) / float64(max(1, c.capacity.MemoryMB))
}

func (c *Census) mix() []SizeShare {
	mix := make([]SizeShare, 0, len(c.sizes))
	for size, n := range c.sizes {
		cpu, ram := c.shares(size)
		mix = append(mix, SizeShare{size, float64(n) * (cpu + ram)})
	}
	slices.SortFunc(mix, func(a, b SizeShare) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.VCPUs, b.VCPUs), cmp.Compare(a.MemoryMB, b.MemoryMB))
	})
	mix = mix[:min(len(mix), mixLength)]
	var sum float64
	for _, m := range mix {
		sum += m.Share
	}
	for i := range mix {
		mix[i].Share /= sum
	}
	return mix
}

func (c *Census) scarce() Scarce {
	hostsWith := maps.Clone(c.assets)
	for set, n := range c.traits {
		for _, trait := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.required, c.listed)))) {
			if set.Has(trait) {
				hostsWith[Asset{Trait: trait}] += n
			}
		}
	}
	maps.DeleteFunc(hostsWith, func(a Asset, n int) bool { return n == c.hosts || 2*n > c.hosts && !slices.Contains(c.listed, a.Trait) })
	return slices.SortedFunc(maps.Keys(hostsWith), func(a, b Asset) int {
		return cmp.Or(hostsWith[b]-hostsWith[a], cmp.Compare(a.String(), b.String()))
	})
}
