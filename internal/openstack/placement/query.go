package placement

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"nova-crossfill/internal/core/model"
)

// Encode writes a query for GET /allocation_candidates.
func Encode(q model.Query) url.Values {
	values := url.Values{}
	set := func(key, value string) {
		if value != "" {
			values.Add(key, value)
		}
	}
	set("group_policy", q.GroupPolicy)
	set("root_required", traitList(q.RootRequired, q.RootForbidden))
	for _, suffixes := range q.SameSubtree {
		set("same_subtree", sortedList(suffixes))
	}
	for _, g := range q.Groups {
		set("resources"+g.Suffix, resourceList(g.Resources))
		set("required"+g.Suffix, traitList(g.Required, g.Forbidden))
		set("in_tree"+g.Suffix, g.InTree)
		for _, anyOf := range g.MemberOf {
			set("member_of"+g.Suffix, "in:"+sortedList(anyOf))
		}
		if len(g.NotMemberOf) > 0 {
			set("member_of"+g.Suffix, "!in:"+sortedList(g.NotMemberOf))
		}
	}
	return values
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func sortedList(names []string) string { return strings.Join(sortedSet(names), ",") }

func traitList(required, forbidden []string) string {
	items := sortedSet(required)
	for _, name := range sortedSet(forbidden) {
		items = append(items, "!"+name)
	}
	return strings.Join(items, ",")
}

func resourceList(r model.Resources) string {
	amounts := r.Named()
	items := slices.Sorted(maps.Keys(amounts))
	for i, name := range items {
		items[i] = name + ":" + strconv.FormatInt(amounts[name], 10)
	}
	return strings.Join(items, ",")
}
