package model

// Explanation is the detail behind a Decision. It names hosts, so it is for operators alone.
type Explanation struct {
	// Top has the best hosts for the first server, the winner first.
	Top []Ranked `json:"top,omitempty"`
	// DecidedBy says what put the winner ahead of the runner-up.
	DecidedBy string `json:"decided_by,omitempty"`
	// Misses has the hosts that came nearest to taking a refused server, and at least one for each reason.
	Misses []Miss `json:"nearest_misses,omitempty"`
}

// Ranked is a host's weight, and each weigher's share of it.
type Ranked struct {
	Host   string             `json:"host"`
	Weight float64            `json:"weight"`
	Shares map[string]float64 `json:"shares"`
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
	// Unsure is set if reading the host's provider afresh would give a better reason.
	Unsure bool `json:"-"`
}
