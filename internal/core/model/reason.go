package model

import (
	"cmp"
	"strings"
)

// Reason says why a host fell out, as a phrase that follows a count of hosts:
// "3 disabled", "2 short of VCPU". It names no host. Empty means that the host passes.
//
// Every Reason is a constant of this file or comes from one of its functions, and only this file looks into the words.
// Stored decisions, metrics' labels and operators' scripts have these words, so they must stay as they are.
type Reason string

// The host is out of service, or its state is not known.
const (
	Disabled       Reason = "disabled"
	ForcedDown     Reason = "forced down"
	Down           Reason = "down"
	InDisabledCell Reason = "in a disabled cell"
	MalformedRow   Reason = "set aside for a malformed row"
)

// The request leaves the host out.
const (
	NotRequested     Reason = "not the requested host"
	InOtherCell      Reason = "in another cell"
	ExcludedByMove   Reason = "excluded by the move"
	RuledOutByPolicy Reason = "ruled out by the batch policy"
)

// Placement's rules, or Placement itself, turn the host down.
const (
	OutsideAggregates  Reason = "outside the required zone or aggregates"
	ForbiddenAggregate Reason = "in a forbidden aggregate"
	// FullOrUnknown is for a host whose inventory has not been read.
	FullOrUnknown   Reason = "full, or unknown to Placement"
	NotInOneSubtree Reason = "without the requested providers in one subtree"
	NothingFromRoot Reason = "serving the request from other providers alone"
	// TooManyCombinations is for a host whose search was given up.
	TooManyCombinations Reason = "with too many combinations of providers to try"
	OtherAllocations    Reason = "with other allocations"
	// NotOffered is for a host that has room in the model, and that Placement left out all the same.
	NotOffered     Reason = "not offered by Placement"
	RefusedByClaim Reason = "refused by Placement when claimed"
)

// nova's filters on other servers.
const (
	WithoutSameHost   Reason = "without a server named in same_host"
	WithDifferentHost Reason = "running a server named in different_host"
	ApartFromGroup    Reason = "apart from the affinity group"
	TakenByGroup      Reason = "taken by the anti-affinity group"
	AtMaxIOOps        Reason = "at max_io_ops_per_host"
	AtMaxInstances    Reason = "at max_instances_per_host"
)

// nova's filters on whom a host is for.
const (
	InOtherAvailabilityZone Reason = "in another availability zone"
	KeptForProjects         Reason = "kept for other projects"
	KeptForFlavors          Reason = "kept for other flavors"
	KeptForImages           Reason = "kept for other images"
	KeptForIsolatedImages   Reason = "kept for isolated images"
	NotIsolated             Reason = "not among isolated_hosts"
	KeptForReservations     Reason = "kept for reservations"
	// OutsideReservation does not tell a tenant whether another project's reservation exists.
	OutsideReservation Reason = "outside the project's reservation"
	NotForPreemptible  Reason = "not free for preemptible servers"
)

// nova's filters on what a host is.
const (
	WithoutThreads     Reason = "without CPU threads"
	WithoutNUMA        Reason = "without a NUMA topology"
	NoNUMAFit          Reason = "with no room for the NUMA topology"
	ShortOfDevices     Reason = "short of PCI devices"
	WithoutPlatform    Reason = "without the image's architecture, hypervisor or VM mode"
	OutsideVersion     Reason = "outside img_hv_requested_version"
	ShortOfAddressBits Reason = "short of hw_maxphysaddr_bits"
	OutsideNetwork     Reason = "outside the network of build_near_host_ip"
	WithoutMetric      Reason = "without a metric of weight_setting"
	UnmatchedQuery     Reason = "not matching the query hint"
	IncomparableQuery  Reason = "with values that the query hint cannot compare"
)

// crossfill's own rules, and the site's.
const (
	KeptForEvacuations Reason = "kept for evacuations"
	NoRoomForGroup     Reason = "without room for all servers of the affinity group"
	RuleFailed         Reason = "not judged, since a rule failed"
	NoCandidateLeft    Reason = "with no candidate left that the site's filters take"
)

// A plan of moves passes the host over.
const (
	OwnHost            Reason = "its own"
	InOtherZone        Reason = "in another zone"
	MoveFailed         Reason = "where a move has failed"
	KeptForNeedy       Reason = "kept for servers that need what it has"
	PastLimit          Reason = "past their limit"
	PutLast            Reason = "put last for boots"
	WorseForGroup      Reason = "worse for its soft server group"
	TooHot             Reason = "too busy for it"
	OtherHypervisor    Reason = "with another hypervisor"
	OlderHypervisor    Reason = "with an older hypervisor"
	WithoutCPUFeatures Reason = "without all the features of its CPU"
)

// Obstacle classes the reasons of nova's filters that can pass. It is empty for any other.
// ShortOfDevices is not one: a host that has given out all of its devices may report the same as one that has none.
func (r Reason) Obstacle() Obstacle {
	switch r {
	case Disabled, ForcedDown, Down:
		return OutOfService
	case AtMaxIOOps, AtMaxInstances, NoNUMAFit, TakenByGroup, WithDifferentHost:
		return Full
	}
	return ""
}

// The starts of the reasons that a method tells from others.
const (
	InUnreachableCell = "in the unreachable cell "
	shortOf           = "short of "
)

// UnreachableCell is the reason for the hosts of a cell that does not answer.
func UnreachableCell(name string) Reason { return Reason(InUnreachableCell + name) }

// NamesCell reports whether the reason is from UnreachableCell.
func (r Reason) NamesCell() bool { return strings.HasPrefix(string(r), InUnreachableCell) }

// ShortOf is the reason for a host that lacks room in a class.
func ShortOf(c Class) Reason { return Reason(shortOf + c.String()) }

// IsShortage reports whether the reason is from ShortOf, or is ShortOfDevices or ShortOfAddressBits.
func (r Reason) IsShortage() bool { return strings.HasPrefix(string(r), shortOf) }

// TooLittle is the reason for a host that would lack room in a class whatever left it.
func TooLittle(c Class) Reason { return Reason("with too little " + c.String() + " even when empty") }

// WithoutClass is the reason for a host that has none of a class.
func WithoutClass(c Class) Reason { return Reason("without " + c.String()) }

// WithoutTrait is the reason for a host that lacks a required trait.
func WithoutTrait(name string) Reason { return Reason("without the trait " + name) }

// WithForbiddenTrait is the reason for a host that has one.
func WithForbiddenTrait(name string) Reason {
	if name == DisabledTrait {
		return Disabled
	}
	return Reason("with the forbidden trait " + name)
}

// UnmatchedSpec is the reason for a host that does not have what an extra spec asks for.
func UnmatchedSpec(key string) Reason { return Reason("not matching extra spec " + key) }

// MalformedSpec is UnmatchedSpec for a value that no host can match.
func MalformedSpec(key, fault string) Reason { return UnmatchedSpec(key) + Reason(", in which "+fault) }

// RejectedBy is the reason from a site's own filter, in the site's words if it gives any.
func RejectedBy(filter, words string) Reason { return Reason(cmp.Or(words, "rejected by "+filter)) }

// NotAsked is the reason for every host when the request itself is at fault.
func NotAsked(err error) Reason { return Reason("not asked: " + err.Error()) }
