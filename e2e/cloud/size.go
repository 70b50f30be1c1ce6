package cloud

import "os"

// Full reports whether LAB_FULL asks for the tests that take minutes, and for the others at full size.
func Full() bool { return os.Getenv("LAB_FULL") != "" }

// Size chooses between the size that `make test` has time for and the full one.
func Size(quick, full int) int {
	if Full() {
		return full
	}
	return quick
}
