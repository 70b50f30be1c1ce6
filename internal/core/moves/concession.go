package moves

// Sacrifice is something that a boot would have kept, and that only a host which must be emptied is worth.
type Sacrifice string

// Concession is a move that makes a sacrifice, since there was no other way.
type Concession struct {
	*Guest
	UUID, To string
	// Of follows "its move", as in "its move takes the host past its limit".
	Of Sacrifice
}
