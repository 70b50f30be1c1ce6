package model

import "errors"

// Consumer is a server's allocations in Placement, as they are read and as they are written.
type Consumer struct {
	UUID, ProjectID, UserID string
	// Generation is nil for a consumer that Placement does not know. A write succeeds only on the current one.
	Generation *int64
	Candidate
}

// The ways in which a write of consumers fails.
var (
	// ErrConsumerChanged means that a consumer's generation is not the one that was given.
	ErrConsumerChanged = errors.New("another process is changing the server's allocations")
	// ErrPlacementUnavailable marks any call that Placement did not answer, or answered with its own failure.
	ErrPlacementUnavailable = errors.New("Placement is unavailable") //nolint:staticcheck // Placement is a name.
	// ErrInDoubt means that the answer was lost. The write may have been made, or may be made yet.
	ErrInDoubt = errors.New("its answer was lost")
)

// NoRoomError is Placement's refusal to give what was claimed.
type NoRoomError struct {
	// Provider and Class are empty unless Placement names them.
	Provider, Class string
	Detail          string
}

func (e *NoRoomError) Error() string { return "the host has no room: " + e.Detail }
