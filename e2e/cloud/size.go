package cloud

import (
	"os"
	"testing"
)

func atFullSize() bool { return os.Getenv("LAB_FULL") != "" }

// Slow skips a test that `make test` has no time for, unless LAB_FULL is set.
func Slow(t testing.TB) {
	t.Helper()
	if !atFullSize() {
		t.Skip("this test is slow; set LAB_FULL")
	}
}

// Size chooses between the size that `make test` has time for and the full one.
func Size(quick, full int) int {
	if atFullSize() {
		return full
	}
	return quick
}
