package model

import "strconv"

// Release is nova's major version.
type Release int

// The releases whose scheduler is known.
const (
	Zed Release = 26 + iota
	Antelope
	Bobcat
	Caracal
	Dalmatian
	Epoxy
	Flamingo
	Gazpacho
	Hibiscus

	Newest = Hibiscus
)

var releases = []struct {
	name string
	// serviceVersion is what the release's services write to their rows.
	serviceVersion int
}{
	{"Zed", 64}, {"Antelope", 66}, {"Bobcat", 66}, {"Caracal", 67}, {"Dalmatian", 67},
	{"Epoxy", 68}, {"Flamingo", 70}, {"Gazpacho", 72}, {"Hibiscus", 73},
}

// ReleaseOf returns the release of a row in the services table. A version
// outside the known range gives the nearest release, and false. Antelope
// shares its version with Bobcat, and is taken for it.
func ReleaseOf(serviceVersion int) (r Release, known bool) {
	r = Zed
	for r < Newest && releases[r+1-Zed].serviceVersion <= serviceVersion {
		r++
	}
	// These two share one as well. Dalmatian asks for traits that Caracal's
	// computes lack, so the older is the safe guess.
	if r == Dalmatian {
		r = Caracal
	}
	return r, releases[0].serviceVersion <= serviceVersion && serviceVersion <= releases[Newest-Zed].serviceVersion
}

// String returns the release's name, or its number if it is not known.
func (r Release) String() string {
	if r < Zed || r > Newest {
		return "nova " + strconv.Itoa(int(r))
	}
	return releases[r-Zed].name
}
