package model

// Weigher is a site's own. Its value is added to a host's weight as it is.
type Weigher struct {
	Name  string
	Value func(*Host) float64
}

// Choice is a host for a server, and what would be claimed there.
type Choice struct {
	Host *Host
	// Candidate is nil for a rebuild.
	Candidate *Candidate
	Limits    Limits
}

// Pick is the answer for one server.
type Pick struct {
	Choice
	// Server is what the host gains.
	Server     *Server
	Alternates []Choice
}

// Decision is the outcome of a Request.
type Decision struct {
	// Picks has an entry for each server, up to the first that found no host.
	Picks []Pick
	// Refused is set when a server found no host.
	Refused bool
	// Rejected counts the hosts that fell out, by the first reason that each met.
	Rejected map[Reason]int
	// Explanation is empty unless it was asked for.
	Explanation Explanation
}
