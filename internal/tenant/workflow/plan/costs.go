package plan

import (
	"cmp"
	"math"

	"nova-crossfill/internal/tenant/workflow"
)

const secondsPerHour = 3600

func (p *planner) runtime(task, host int) float64 {
	if p.Runtimes != nil {
		return p.Runtimes[task][host]
	}
	return p.Tasks[task].Runtime / p.Hosts[host].Speed
}

func (p *planner) meanRuntime(task int) float64 {
	var sum float64
	for host := range p.Hosts {
		sum += p.runtime(task, host)
	}
	return sum / float64(len(p.Hosts))
}

func (p *planner) transfer(edge workflow.Edge, from, to int) float64 {
	if from == to {
		return 0
	}
	return float64(edge.Bytes) / min(p.Hosts[from].Bandwidth, p.Hosts[to].Bandwidth)
}

// arrival is when the result of a parent's copy is on the host.
func (p *planner) arrival(parent workflow.Copy, edge workflow.Edge, host int) float64 {
	return parent.End + p.transfer(edge, parent.Host, host)
}

// cost is the expected number of failures while the task runs on the host and
// its inputs travel there.
func (p *planner) cost(task, host int) float64 {
	var transfers float64
	if p.LinkFailuresPerHour > 0 {
		for _, edge := range p.Tasks[task].Parents {
			transfers += p.transfer(edge, p.plan.Bookings[edge.Task].Primary.Host, host)
		}
	}
	return (p.Hosts[host].FailuresPerHour*p.runtime(task, host) + p.LinkFailuresPerHour*transfers) / secondsPerHour
}

func (p *planner) ranks() []float64 {
	var secondsPerByte float64
	for _, host := range p.Hosts {
		secondsPerByte += 1 / host.Bandwidth
	}
	return p.Ranks(p.meanRuntime, float64(len(p.Hosts))/secondsPerByte)
}

// compareRounded keeps rounding from splitting a tie. Otherwise the unit of the
// failure rates would change a plan.
func compareRounded(a, b float64) int {
	if math.Abs(a-b) <= 1e-9*b {
		return 0
	}
	return cmp.Compare(a, b)
}
