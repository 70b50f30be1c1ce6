package filter

import "nova-crossfill/internal/model"

func compute(in input) (test, error) {
	earliest, latest := in.now.Add(-in.opts.ServiceDownTime), in.now.Add(in.opts.ServiceDownTime)
	return func(h *model.Host, _ *model.Candidate) model.Reason {
		switch s := &h.Service; {
		case s.Disabled:
			return "disabled"
		case s.ForcedDown:
			return "forced down"
		case s.LastSeen.Before(earliest) || s.LastSeen.After(latest):
			return "down"
		}
		return ""
	}, nil
}
