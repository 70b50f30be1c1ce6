package dag

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy/timeline"
)

// delivery is how a task's inputs reach one host.
type delivery struct {
	// arrives is when the last is there.
	arrives float64
	// inTransit is the seconds that all of them spend on links.
	inTransit float64
}

// deliver sends each input when its maker has ended, and not before the task is placed.
func (o *Options) deliver(ledger *timeline.Ledger, inputs []input, to *timeline.Host, placed float64) delivery {
	d := delivery{arrives: placed}
	for _, in := range inputs {
		// An unknown server has finished, and is as far from one host as from another.
		sent, link := placed, o.WithinSite
		if maker := ledger.Entry(in.server); maker != nil {
			sent = max(placed, maker.End)
			link = o.link(maker.Host, to)
		}
		transfer := link.Transfer(in.megabytes)
		d.arrives = max(d.arrives, sent+transfer)
		d.inTransit += transfer
	}
	return d
}

func (o *Options) link(from, to *timeline.Host) timeline.Link {
	switch {
	case from == to:
		return timeline.Link{}
	case from == nil || from.Site == to.Site:
		return o.WithinSite
	}
	return o.Network.Between(from.Site, to.Site)
}

// deliveries returns deliver for a task that is placed now. All the hosts of a
// site that hold none of the inputs fare alike, and are worked out once.
func (o *Options) deliveries(ledger *timeline.Ledger, inputs []input) func(*timeline.Host) delivery {
	holds := map[*timeline.Host]bool{}
	for _, in := range inputs {
		if maker := ledger.Entry(in.server); maker != nil {
			holds[maker.Host] = true
		}
	}
	toHost := model.Memo(func(to *timeline.Host) delivery { return o.deliver(ledger, inputs, to, 0) })
	toSite := model.Memo(func(site string) delivery { return o.deliver(ledger, inputs, &timeline.Host{Site: site}, 0) })
	return func(to *timeline.Host) delivery {
		if holds[to] {
			return toHost(to)
		}
		return toSite(to.Site)
	}
}

func (o *Options) arrival(ledger *timeline.Ledger, hints timeline.Hints, host *timeline.Host, placed float64) float64 {
	inputs, _ := readInputs(hints)
	return o.deliver(ledger, inputs, host, placed).arrives
}
