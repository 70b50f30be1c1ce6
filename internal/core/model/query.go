package model

import "slices"

// Query is a request for Placement's allocation candidates.
type Query struct {
	// Groups has the unsuffixed group first, if there is one.
	Groups []ResourceGroup
	// GroupPolicy is "none", "isolate" or empty.
	GroupPolicy   string
	RootRequired  []string
	RootForbidden []string
	SameSubtree   [][]string
}

// ResourceGroup is one request group of a Query.
type ResourceGroup struct {
	Suffix    string
	Resources Resources
	Required  []string
	Forbidden []string
	// MemberOf needs one aggregate of each inner list.
	MemberOf    [][]string
	NotMemberOf []string
	InTree      string
}

// Unsuffixed returns the group without a suffix, which may be empty.
func (q *Query) Unsuffixed() ResourceGroup {
	if len(q.Groups) > 0 && q.Groups[0].Suffix == "" {
		return q.Groups[0]
	}
	return ResourceGroup{}
}

// RejectsTraits says why a provider with these traits does not meet the demands.
func RejectsTraits(traits Set, required, forbidden []string) Reason {
	for _, name := range forbidden {
		if traits.Has(name) {
			return WithForbiddenTrait(name)
		}
	}
	for _, name := range required {
		if !traits.Has(name) {
			return WithoutTrait(name)
		}
	}
	return ""
}

// NamesAggregates reports whether a provider's aggregates matter to the group.
func (g *ResourceGroup) NamesAggregates() bool { return len(g.MemberOf)+len(g.NotMemberOf) > 0 }

// RejectsAggregates says why a provider in these aggregates cannot serve the group.
func (g *ResourceGroup) RejectsAggregates(memberOf Set) Reason {
	for _, anyOf := range g.MemberOf {
		if !slices.ContainsFunc(anyOf, memberOf.Has) {
			return OutsideAggregates
		}
	}
	if slices.ContainsFunc(g.NotMemberOf, memberOf.Has) {
		return ForbiddenAggregate
	}
	return ""
}

// InTree returns the query narrowed to one host. With keepSharing the
// unsuffixed group is left free, since a sharing provider is in no host's tree.
func (q Query) InTree(host string, keepSharing bool) Query {
	q.Groups = slices.Clone(q.Groups)
	for i := range q.Groups {
		if !q.Groups[i].Resources.IsZero() && (q.Groups[i].Suffix != "" || !keepSharing) {
			q.Groups[i].InTree = host
		}
	}
	return q
}
