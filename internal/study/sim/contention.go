package sim

import (
	"slices"

	"nova-crossfill/internal/core/model"
)

// Contention is what a placement costs the guests, over the judged rows of the scenario's use.
type Contention struct {
	// UnmetCPU is the busy vCPUs beyond their hosts' threads, as a share of all busy vCPUs.
	UnmetCPU float64 `json:"unmet_cpu"`
	// OverloadedHostTime is the share of the hosts' time in use in which they have more busy vCPUs than threads.
	OverloadedHostTime float64 `json:"overloaded_host_time"`
	// MeanHosts is the mean number of hosts with a VM.
	MeanHosts float64 `json:"mean_hosts_during_use"`
}

// rounding is above the error of a float32, by which readings that just fill a host can sum to more.
const rounding = 1e-6

// contention is nil with no use, or if no VM has a host in any judged row.
func (s *Scenario) contention(o *Outcome) *Contention {
	if s.use == nil {
		return nil
	}
	hostOf, migrations := slices.Clone(o.HostOf), o.Migrations
	busy, inUse := make([]float64, len(s.Hosts)), make([]bool, len(s.Hosts))
	var span, hostTime, overloaded, wanted, unmet float64
	for _, row := range s.use.judged {
		at, seconds := s.use.At[row], s.use.Seconds(row)
		// A move counts from the row after it, so that it cannot cure the reading that it may have seen.
		for len(migrations) > 0 && s.instants[migrations[0].instant].at < at {
			hostOf[migrations[0].VM] = migrations[0].To
			migrations = migrations[1:]
		}
		clear(busy)
		clear(inUse)
		for vm := range s.runningAt(at) {
			if host := hostOf[vm]; host != Unplaced {
				busy[host] += s.busy(row, vm)
				inUse[host] = true
			}
		}
		span += seconds
		for host, sum := range busy {
			if !inUse[host] {
				continue
			}
			hostTime += seconds
			wanted += seconds * sum
			if threads := float64(s.Hosts[host].Total.Of(model.VCPU)); sum > threads*(1+rounding) {
				overloaded += seconds
				unmet += seconds * (sum - threads)
			}
		}
	}
	if hostTime == 0 {
		return nil
	}
	c := &Contention{OverloadedHostTime: overloaded / hostTime, MeanHosts: hostTime / span}
	if wanted > 0 {
		c.UnmetCPU = unmet / wanted
	}
	return c
}

// busy is how many of its host's shared threads a VM wants. With no reading, it may want all that it has.
func (s *Scenario) busy(row, vm int) float64 {
	if busy, ok := s.use.reading(row, vm); ok && s.vCPUs(vm) > 0 {
		return busy
	}
	return s.vCPUs(vm)
}
