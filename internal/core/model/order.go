package model

import "slices"

// Step is one of the tests by which hosts are put in order. A later step only breaks the ties of those before it.
type Step int

// The steps, in their order. A host's weight comes after them all.
const (
	StepZone Step = iota
	StepCell
	StepFailedBuilds
	StepStuckBuilds
	StepSiteRule
	StepSoftAntiAffinity
	StepRAMAndDisk
	StepLoad
	StepLimit
	StepRoomToGrow
	StepScarce
	StepSmallZone
	StepReplicas
	StepMaintenance
	StepCount
)

var stepNames = [StepCount]string{
	"zone", "cell", "failed_builds", "stuck_builds", "site_rule", "soft_anti_affinity", "ram_and_disk", "load",
	"limit", "room_to_grow", "scarce", "small_zone", "replicas", "maintenance",
}

func (s Step) String() string { return stepNames[s] }

// Optional reports whether the step is only a preference of crossfill's own, which an operator may turn off.
func (s Step) Optional() bool { return s > StepLimit }

// Marks has a host's mark at each step. The lower mark is the better, and 0 is the usual one.
type Marks [StepCount]int32

// Deciding returns the first step at which the marks differ.
func (m *Marks) Deciding(other *Marks) (Step, bool) {
	for step := range StepCount {
		if m[step] != other[step] {
			return step, true
		}
	}
	return 0, false
}

// ButForRoom returns the marks without those that only say how much more the host may be given.
// A plan for servers of several sizes works that out itself.
func (m Marks) ButForRoom() Marks {
	m[StepRAMAndDisk], m[StepLimit], m[StepRoomToGrow] = 0, 0, 0
	return m
}

// Named returns the marks that are not 0, by the name of the step.
func (m *Marks) Named() (marks map[string]int32) {
	for step, mark := range m {
		if mark == 0 {
			continue
		}
		if marks == nil {
			marks = map[string]int32{}
		}
		marks[stepNames[step]] = mark
	}
	return marks
}

// Weighed is a host that passed the filters, and what gives it its place among them.
type Weighed struct {
	Host   *Host
	Weight float64
	Marks  Marks
}

// Compare is below 0 if w is the better host, and 0 if the two tie.
func (w *Weighed) Compare(other *Weighed) int {
	switch {
	case w.Marks != other.Marks:
		return slices.Compare(w.Marks[:], other.Marks[:])
	case w.Weight > other.Weight:
		return -1
	case w.Weight < other.Weight:
		return +1
	}
	return 0
}

// SortBestFirst keeps the order of hosts that tie.
func SortBestFirst(hosts []Weighed) {
	slices.SortStableFunc(hosts, func(a, b Weighed) int { return a.Compare(&b) })
}

// Leading takes hosts that are best first, and counts those that no step puts behind the first.
func Leading(hosts []Weighed) int {
	for i := range hosts {
		if hosts[i].Marks != hosts[0].Marks {
			return i
		}
	}
	return len(hosts)
}
