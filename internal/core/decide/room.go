package decide

import (
	"nova-crossfill/filter"
	"nova-crossfill/internal/core/model"
)

// A room plays Placement's part in a decision: it knows which hosts can serve
// the query, and with what.
type room interface {
	// admit says why the host cannot take one more server, by Placement's
	// rules and then by the filters. It returns the host as it is to be weighed.
	admit(h *model.Host, checks []filter.Check) (*model.Host, model.Reason)
	// offered reports whether an admitted host has a candidate.
	offered(h *model.Host) bool
	candidate(h *model.Host, checks []filter.Check) *model.Candidate
	// take uses up what the candidate has on providers other than its host.
	take(c *model.Candidate)
}

func newRoom(req *model.Request, offers *model.Offers) room {
	switch {
	case req.Rebuild:
		return inPlace{}
	case offers != nil:
		return newOffered(req, offers)
	}
	return newFlat(&req.Query)
}

func firstFailure(checks []filter.Check, h *model.Host, c *model.Candidate) model.Reason {
	for i := range checks {
		if reason := checks[i].Test(h, c); reason != "" {
			return reason
		}
	}
	return ""
}

// inPlace is the room of a rebuild, which already has its resources.
type inPlace struct{}

func (inPlace) admit(h *model.Host, checks []filter.Check) (*model.Host, model.Reason) {
	return h, firstFailure(checks, h, nil)
}
func (inPlace) offered(*model.Host) bool                               { return false }
func (inPlace) candidate(*model.Host, []filter.Check) *model.Candidate { return nil }
func (inPlace) take(*model.Candidate)                                  {}
