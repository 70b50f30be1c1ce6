package model

// Candidate is one way for a host to serve a Query.
type Candidate struct {
	// Allocations has what is taken from each resource provider, by its UUID.
	Allocations map[string]Resources
	// Mappings has the providers that serve each group, by its suffix.
	Mappings map[string][]string
}

// Offers is Placement's answer to a Query.
type Offers struct {
	// Candidates are filed under the UUID of their compute node, in Placement's order.
	Candidates map[string][]Candidate
	// Providers has every provider that the candidates use, by its UUID.
	Providers map[string]Provider
	// Partial is set when Placement cut the list short, so that a host
	// without an entry in Candidates may still be able to serve.
	Partial bool
	// Spare explains a refusal. For each class that was looked into, it has the
	// providers with any of it free, by the UUID of the host that they serve.
	Spare map[Class]map[string][]string
}

// Provider is a resource provider in Placement.
type Provider struct {
	Stock
	Traits Traits
	// Root is the UUID at the top of the provider's tree.
	Root string
}
