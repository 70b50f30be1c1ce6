package crossfill_test

import (
	"fmt"
	"slices"

	"nova-crossfill/crossfill"
)

func ExamplePack() {
	hosts := slices.Repeat([]crossfill.Host{{Limit: crossfill.Vector{10, 10}}}, 6)
	vms := []crossfill.Vector{{7, 2}, {5, 3}, {1, 6}, {1, 6}, {2, 2}, {3, 1}}

	paper, _ := crossfill.Paper(hosts, vms)
	best, _ := crossfill.Pack(hosts, vms)
	fmt.Println(paper.HostsUsed, best.HostsUsed, best.LowerBound)
	// Output: 4 2 2
}
