package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThreadsLeaveOutTheRatio(t *testing.T) {
	for _, c := range []struct {
		capacity int64
		facts    Facts
		want     int64
	}{
		{56, Facts{VCPUs: 16, CPUAllocationRatio: 4}, 14},
		{256, Facts{VCPUs: 16, CPUAllocationRatio: 4}, 16},
		{32, Facts{VCPUs: 4, CPUAllocationRatio: 16}, 4},
		{4, Facts{VCPUs: 16, CPUAllocationRatio: 1}, 4},
		{8, Facts{}, 8},
	} {
		v := Inventory{Capacity: Resources{c.capacity}}
		v.Real = c.facts.Unreserved(v.Capacity)
		assert.Equal(t, c.want, v.SafeAmount(VCPU), "%+v", c)
	}
}

func TestRatiosAreInDoubtIfTheyImplyAnOddReserve(t *testing.T) {
	f := Facts{VCPUs: 32, CPUAllocationRatio: 4, RAMMB: 1000, RAMAllocationRatio: 1.5, DiskGB: 100, DiskAllocationRatio: 1}
	for _, capacity := range []Resources{{128, 1500, 100}, {112, 1200, 50}, {128, 1500}} {
		assert.False(t, f.RatiosInDoubt(capacity), "%v", capacity)
	}
	for _, capacity := range []Resources{{96, 1500, 100}, {256, 1500, 100}, {128, 1000, 100}, {128, 1500, 150}} {
		assert.True(t, f.RatiosInDoubt(capacity), "%v", capacity)
	}
}

func TestAHostKeepsItsOwnMemoryOrItsReserveIfThatIsMore(t *testing.T) {
	const gb = 1024
	for _, c := range []struct {
		total, reserved int64
		ratio           float64
		want            int64
	}{
		{128 * gb, 512, 1, 120 * gb},
		{128 * gb, 512, 1.5, 120 * gb},
		{128 * gb, 32 * gb, 1.5, 96 * gb},
		{1024 * gb, 512, 1, 988 * gb},
		{8 * gb, 512, 1, 6 * gb},
	} {
		f := Facts{RAMMB: c.total, RAMAllocationRatio: c.ratio}
		capacity := Resources{MemoryMB: int64(float64(c.total-c.reserved) * c.ratio)}
		assert.Equal(t, c.want, f.ForGuests(f.Unreserved(capacity)).Of(MemoryMB), "%+v", c)
	}
}
