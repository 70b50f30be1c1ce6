package model

import "strings"

// The reasons for which nova has a host disabled that crossfill has switched off. Later releases know it by them.
const (
	PoweringOff = "crossfill: powering off"
	PoweredOff  = "crossfill: powered off"
	StayedOff   = "crossfill: did not come up"
)

// Asleep reports whether a host with that disabled_reason is off, and is expected to come up when it is switched on.
func Asleep(reason string) bool {
	return strings.HasPrefix(reason, PoweringOff) || strings.HasPrefix(reason, PoweredOff)
}

// SwitchedOff also holds for a host that has once failed to come up.
func SwitchedOff(reason string) bool { return Asleep(reason) || strings.HasPrefix(reason, StayedOff) }

// AutopilotAggregate has no hosts. Its metadata is the autopilot's memory.
const AutopilotAggregate = "crossfill-autopilot"
