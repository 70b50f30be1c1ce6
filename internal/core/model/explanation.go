package model

// Explanation is the detail behind a Decision. It names hosts, so it is for operators alone.
type Explanation struct {
	// Top has the best hosts for the first server, the winner first.
	Top []Ranked `json:"top,omitempty"`
	// DecidedBy says what put the winner ahead of the runner-up.
	DecidedBy string `json:"decided_by,omitempty"`
	// Misses has the hosts that came nearest to taking a refused server, and at least one for each reason.
	Misses []Miss `json:"nearest_misses,omitempty"`
	// Closest counts the hosts that came closest to taking a refused server, by the gravest objection to each.
	Closest map[Reason]int `json:"-"`
}

// Ranked is a host's marks, its weight, and each weigher's share of that.
type Ranked struct {
	Host string `json:"host"`
	// Steps has the marks that are not 0, by the name of the step.
	Steps  map[string]int32   `json:"steps,omitzero"`
	Weight float64            `json:"weight"`
	Shares map[string]float64 `json:"shares,omitzero"`
	// Load is nil if the host had no readings.
	Load *Counted `json:"load,omitempty"`
}

// Counted has the figures by which a host with readings was judged for one server.
type Counted struct {
	Threads int64 `json:"threads"`
	// Peak is the most that its servers had busy together. PeakWith adds the server's own history, if it has one.
	Peak     float64 `json:"peak_vcpus"`
	PeakWith float64 `json:"peak_vcpus_with_server"`
	// Unproven counts its vCPUs with no history.
	Unproven int64 `json:"vcpus_without_history"`
	// Room is how many more vCPUs of this server's kind it could take within its limit.
	Room int64 `json:"room_vcpus"`
}

// Miss is a host that fell out.
type Miss struct {
	Host   string `json:"host"`
	UUID   string `json:"uuid"`
	Reason Reason `json:"cause"`
	// Short is how much more of each resource class the host would need.
	Short map[string]int64 `json:"short,omitempty"`
	// Detail names the filter, or the aggregates, behind the reason.
	Detail string `json:"detail,omitempty"`
	// Against has every objection that is known, the gravest first. Reason is only the one that was met first.
	Against []Objection `json:"against,omitempty"`
	// Unsure is set if reading the host's provider afresh would give a better reason.
	Unsure bool `json:"-"`
}

// Objection is one reason against a host.
type Objection struct {
	Reason Reason   `json:"cause"`
	Kind   Obstacle `json:"kind"`
	// By is "Placement", "the request", "crossfill", or the name of a filter.
	By string `json:"by"`
	// Short is how much more the host would need, of the resource class that Reason names.
	Short int64 `json:"short_by,omitempty"`
	// Unequipped is set if the host has none at all of that class.
	Unequipped bool `json:"-"`
	// Detail names the aggregates behind the reason, or says how a rule failed.
	Detail string `json:"detail,omitempty"`
}

// Obstacle is a kind of objection.
type Obstacle string

// The obstacles, from the slightest to the gravest.
const (
	// Full ends when other servers leave.
	Full Obstacle = "full"
	// OutOfService ends when the host is enabled or repaired.
	OutOfService Obstacle = "out_of_service"
	// Unsuitable would hold even if the host were empty and in service.
	Unsuitable Obstacle = "unsuitable"
	// Excluded is for a host that the request itself leaves out.
	Excluded Obstacle = "excluded"
)

// Gravity orders the obstacles. Any number of one kind on a host weigh less than one of a graver kind.
func (o Obstacle) Gravity() int64 {
	switch o {
	case Full:
		return 1
	case OutOfService:
		return 1 << 16
	case Unsuitable:
		return 1 << 32
	}
	return 1 << 48
}
