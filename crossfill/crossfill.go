// Package crossfill packs VMs onto as few hosts as it can. It works on plain
// vectors with any number of dimensions, does no I/O, and gives the same answer
// for the same input.
//
// [Pack] is the batch optimiser, and [Paper] the cross-fill procedure as it was
// published. Neither changes its arguments.
package crossfill

// MaxAmount is the most that a [Vector] may have in one dimension.
const MaxAmount = 1 << 40

// Vector holds an amount for each dimension, from 0 to [MaxAmount]. Amounts past its end are zero.
type Vector = []int64

// Host is a bin to fill. It is in use if Used has any amount.
type Host struct {
	// Limit is the most that the host's VMs may take together.
	Limit Vector
	// Used is what is taken already. It may exceed Limit.
	Used Vector
	// MaxUnit is the most that one VM may take. Zero means no such limit.
	MaxUnit Vector
}

// Unplaced stands in [Result.HostOf] for a VM that has no host.
const Unplaced = -1

// Result is a packing.
type Result struct {
	// HostOf has, for each VM, the index of its host or [Unplaced].
	HostOf []int
	// HostsUsed counts the hosts in use at the end, with those that were in use before.
	HostsUsed int
	// LowerBound is a count of hosts that no packing of as many VMs can go below.
	LowerBound int
}

// Paper runs the published procedure. It sorts the VMs by their distance from an
// empty host, and fills one host at a time from the head and the tail of that
// queue in turn, until one of the two moves fails.
//
// The paper has only identical empty hosts. Here hosts in use are filled first,
// the fullest first, and then empty ones, the largest first.
//
// It fails only on an amount that is out of range.
func Paper(hosts []Host, vms []Vector) (Result, error) {
	p, err := newProblem(hosts, vms)
	if err != nil {
		return Result{}, err
	}
	packing := p.crossFill(literal)
	return p.result(packing, p.volumeBounds().hosts(packing.placed())), nil
}

// Pack places as many of the VMs as it can and, after that, uses as few hosts as
// it can. Its effort is bounded by a count of steps. It is never worse than
// [Paper], or than taking the VMs in order and giving each the host in use with
// the best [Score]. If HostsUsed equals LowerBound, no packing of as many VMs is better.
//
// It fails only on an amount that is out of range.
func Pack(hosts []Host, vms []Vector) (Result, error) {
	p, err := newProblem(hosts, vms)
	if err != nil {
		return Result{}, err
	}
	return p.result(p.optimise()), nil
}
