package experiment

import (
	"fmt"
	"math"

	"nova-crossfill/internal/tenant/workflow/plan"
	"nova-crossfill/internal/tenant/workflow/replay"
)

// Methods are those that a sweep compares.
var Methods = []plan.Method{plan.HEFT, plan.Naive, plan.RSDRS, plan.Auto}

// Sweep is the size of the experiment.
type Sweep struct {
	Tasks     int     `json:"tasks"`
	Hosts     int     `json:"hosts"`
	Workflows int     `json:"workflows"`
	Seed      uint64  `json:"seed"`
	Slack     float64 `json:"slack"`
}

// Point is one method at one highest rate: the means over the workflows.
type Point struct {
	HighestRate float64     `json:"max_failures_per_hour"`
	Method      plan.Method `json:"method"`
	Cost        float64     `json:"reliability_cost"`
	// Unreliability is the chance that a failure strikes a primary or a transfer.
	Unreliability float64 `json:"unreliability"`
	Makespan      float64 `json:"makespan_s"`
	// WorstMakespan is nil if some failure leaves a workflow unfinished.
	WorstMakespan *float64 `json:"worst_makespan_s"`
	// Survival is the share of the replayed failures after which every task completes.
	Survival float64 `json:"survival"`
	// SafePlans counts the plans that outlive every failure.
	SafePlans   int     `json:"safe_plans"`
	Utilisation float64 `json:"utilisation"`
}

// Run plans and replays the same workflows at each rate by each method. It calls
// done after each point.
func (s Sweep) Run(done func()) ([]Point, error) {
	var points []Point
	for _, rate := range HighestRates {
		for _, method := range Methods {
			point, err := s.measure(rate, method)
			if err != nil {
				return nil, err
			}
			points = append(points, point)
			done()
		}
	}
	return points, nil
}

func (s Sweep) measure(rate float64, method plan.Method) (Point, error) {
	point := Point{HighestRate: rate, Method: method}
	n := float64(s.Workflows)
	var worst float64
	var scenarios, survived int
	for i := range uint64(s.Workflows) {
		problem := Random(s.Seed<<32+i, s.Tasks, s.Hosts, rate)
		planned, err := plan.Make(problem, plan.Options{Method: method, Slack: s.Slack})
		if err != nil {
			return point, err
		}
		replayed, err := replay.Check(problem, planned.Bookings, 0)
		if err != nil {
			return point, fmt.Errorf("%s by %s: %w", problem.Name, method, err)
		}
		point.Cost += planned.Cost / n
		point.Unreliability -= math.Expm1(-planned.Cost) / n
		point.Makespan += planned.Makespan / n
		point.Utilisation += planned.Utilisation / n
		worst += replayed.WorstMakespan / n
		scenarios, survived = scenarios+replayed.Scenarios, survived+replayed.Survived
		if replayed.FirstFault == nil {
			point.SafePlans++
		}
	}
	point.Survival = float64(survived) / float64(scenarios)
	if point.SafePlans == s.Workflows {
		point.WorstMakespan = &worst
	}
	return point, nil
}
