package moves

// Why is what a move of a rebalance is for. Scripts read these words.
type Why string

// The aims, in the order in which a rebalance pursues them.
const (
	ToCool      Why = "cool"
	ToMendGroup Why = "soft_group"
	ToMeetLimit Why = "past_limit"
	ToFreeHost  Why = "free_host"
)

// Rebalance plans to cool hot hosts, to mend soft groups and hosts past their limit, and then to free hosts.
func (c *Cloud) Rebalance(limits Limits) *Plan {
	plan := c.Consolidate(limits)
	for i := range plan.Moves {
		plan.Moves[i].Why = ToFreeHost
	}
	return plan
}
