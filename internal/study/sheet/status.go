package sheet

import (
	"slices"
	"strings"
)

// Status is a server's, as nova's API gives it. It is empty if the file has none.
type Status string

// The statuses in which nova migrates a server. Only a cold migration moves one that is Shutoff.
const (
	Active  Status = "ACTIVE"
	Paused  Status = "PAUSED"
	Shutoff Status = "SHUTOFF"
)

var (
	passing = []Status{
		"BUILD", "HARD_REBOOT", "MIGRATING", "PASSWORD", "REBOOT", "REBUILD", "RESIZE", "REVERT_RESIZE",
	}
	lasting = []Status{"ERROR", "RESCUE", "SHELVED", "SOFT_DELETED", "SUSPENDED", "UNKNOWN", "VERIFY_RESIZE"}

	// byPowerState has nova's power states, which the client prints by name or by number.
	byPowerState = map[string]Status{
		"RUNNING": Active, "1": Active,
		"PAUSED": Paused, "3": Paused,
		"SHUTDOWN": Shutoff, "4": Shutoff,
		"CRASHED": Shutoff, "6": Shutoff,
		"SUSPENDED": "SUSPENDED", "7": "SUSPENDED",
	}
)

// Passing reports whether nova is changing the server.
func (s Status) Passing() bool { return slices.Contains(passing, s) }

// Dormant reports whether the guest is known not to run, in a status that is Immobile.
func (s Status) Dormant() bool { return s == "SUSPENDED" || s == "SHELVED" || s == "SOFT_DELETED" }

// Immobile reports whether nova migrates no such server until someone changes its state.
func (s Status) Immobile() bool { return slices.Contains(lasting, s) }

// Evacuable reports whether nova evacuates such a server. It goes by the state that a passing task began in.
func (s Status) Evacuable() bool {
	return s == "ERROR" || s == "UNKNOWN" || s != Paused && s != "BUILD" && !s.Immobile()
}

// status passes over a word that is not nova's, since an inventory may have a column of that name.
func (r *row) status() Status {
	s := Status(strings.ToUpper(r.text("status")))
	power := byPowerState[strings.ToUpper(r.text("power_state"))]
	switch {
	case s == Paused, s == Shutoff, s.Passing(), s.Immobile():
		return s
	case s == Active && power == "":
		return Active
	}
	// The status lags behind a guest that has shut itself down, and a live migration goes by the power state.
	return power
}
