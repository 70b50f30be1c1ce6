package sheet

import "slices"

// NoReading stands in Use.Busy for an empty cell.
const NoReading float32 = -1

// Use is how busy VMs were over time.
type Use struct {
	// Names has the VM of each column.
	Names []string
	// At has the time of each row in seconds, and rises.
	At []float64
	// Busy has, for each row and column, the VM's busy vCPUs until the next row, or NoReading.
	// float32 keeps a week of a large cloud in 160 MB.
	Busy [][]float32
	// Notes say what was left out of a file.
	Notes []string
}

// From returns the rows at and after a time. They share their memory with u.
func (u *Use) From(at float64) *Use {
	first, _ := slices.BinarySearch(u.At, at)
	return &Use{Names: u.Names, At: u.At[first:], Busy: u.Busy[first:], Notes: u.Notes}
}

// Seconds is how long a row lasts: until the next, or for the last as long as the one before.
func (u *Use) Seconds(row int) float64 {
	if len(u.At) == 1 {
		return 1 // There is no other row to weigh it against.
	}
	row = min(row, len(u.At)-2)
	return u.At[row+1] - u.At[row]
}
