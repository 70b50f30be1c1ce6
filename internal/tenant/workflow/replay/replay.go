// Package replay checks a schedule by playing every failure of one host against
// it. It shares no code with the planner and knows none of its rules.
//
// A host stops for good at some instant. Its copies that have finished by then
// count, and their results can still be fetched. Every copy keeps its planned
// time, and is skipped if an input has not arrived by then. A backup runs only
// if its primary did not complete.
package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"nova-crossfill/internal/tenant/workflow"
)

// Failure is a host that stops.
type Failure struct {
	Host int
	// After is the end of the last copy that the host finished, or zero if it was
	// dead from the start. The outcome is the same until its next copy ends.
	After float64
}

// Fault is a failure that the schedule does not outlive.
type Fault struct {
	Failure
	// Lost is a task of which no copy completes, or -1 if the fault is that the
	// copies that do run need more cores than their host has.
	Lost int
}

// Report is the outcome of every failure.
type Report struct {
	Makespan float64 // with no failure
	// WorstMakespan is the latest finish of a copy that runs, in any scenario.
	WorstMakespan float64
	// Worst gives WorstMakespan. It is nil if no failure delays the end.
	Worst *Failure
	// Scenarios counts the failures played, and Survived those with no fault.
	Scenarios, Survived int
	FirstFault          *Fault
}

// Check plays every failure. It returns an error if the schedule is malformed or
// does not even work with no failure. detection is the least time from a
// primary's end to its backup's start.
func Check(problem *workflow.Problem, bookings []workflow.Booking, detection float64) (Report, error) {
	if err := checkShape(problem, bookings, detection); err != nil {
		return Report{}, err
	}
	s := newState(problem, bookings)
	for task, ran := range s.ran {
		if ran != primary {
			return Report{}, fmt.Errorf("the primary of task %q starts before an input arrives", problem.Tasks[task].Name)
		}
	}
	if s.overbooked > 0 {
		return Report{}, fmt.Errorf("primaries need more cores than %d of the hosts have", s.overbooked)
	}
	var report Report
	onHost := make([][]copyID, len(problem.Hosts))
	for task, booking := range bookings {
		report.Makespan = max(report.Makespan, booking.Primary.End)
		onHost[booking.Primary.Host] = append(onHost[booking.Primary.Host], copyID{task, primary})
		if booking.Backup != nil {
			onHost[booking.Backup.Host] = append(onHost[booking.Backup.Host], copyID{task, backup})
		}
	}
	report.WorstMakespan = report.Makespan
	for host, copies := range onHost {
		report.failHost(s, host, copies)
	}
	return report, nil
}

// failHost moves the failure from after the host's last copy back to before its
// first. Each step stops only a few more copies, so the state changes little.
func (r *Report) failHost(s *state, host int, copies []copyID) {
	end := func(id copyID) float64 { return s.copy(id).End }
	slices.SortFunc(copies, func(a, b copyID) int { return cmp.Compare(end(a), end(b)) })
	for finished := len(copies); ; {
		failure := Failure{Host: host}
		if finished > 0 {
			failure.After = end(copies[finished-1])
		}
		r.record(s, failure)
		if finished == 0 {
			break
		}
		for ; finished > 0 && end(copies[finished-1]) == failure.After; finished-- {
			s.setStopped(copies[finished-1], true)
		}
	}
	for _, id := range copies {
		s.setStopped(id, false)
	}
	s.settle()
}

func (r *Report) record(s *state, failure Failure) {
	for _, task := range s.settle() {
		if ran := s.ran[task]; ran != neither {
			if end := s.copy(copyID{task, ran}).End; end > r.WorstMakespan {
				r.WorstMakespan, r.Worst = end, &failure
			}
		}
	}
	r.Scenarios++
	if s.lost == 0 && s.overbooked == 0 {
		r.Survived++
	} else if r.FirstFault == nil {
		r.FirstFault = &Fault{failure, s.firstLost()}
	}
}

func checkShape(problem *workflow.Problem, bookings []workflow.Booking, detection float64) error {
	if len(bookings) != len(problem.Tasks) {
		return fmt.Errorf("%d tasks have %d bookings", len(problem.Tasks), len(bookings))
	}
	for i, booking := range bookings {
		name := problem.Tasks[i].Name
		if !wellFormed(problem, i, booking.Primary) || booking.Backup != nil && !wellFormed(problem, i, *booking.Backup) {
			return fmt.Errorf("a copy of task %q is not booked on a host for its run time", name)
		}
		switch {
		case booking.Backup == nil:
		case booking.Backup.Host == booking.Primary.Host:
			return fmt.Errorf("the backup of task %q shares its primary's host", name)
		case booking.Backup.Start < booking.Primary.End+detection:
			return fmt.Errorf("the backup of task %q starts before its primary's loss can be known", name)
		}
	}
	return nil
}

func wellFormed(problem *workflow.Problem, task int, c workflow.Copy) bool {
	if c.Host < 0 || c.Host >= len(problem.Hosts) || c.Start < 0 {
		return false
	}
	want := problem.Tasks[task].Runtime / problem.Hosts[c.Host].Speed
	if problem.Runtimes != nil {
		want = problem.Runtimes[task][c.Host]
	}
	return math.Abs(c.Start+want-c.End) <= 1e-12*c.End
}
