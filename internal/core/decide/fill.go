package decide

import (
	"slices"

	"nova-crossfill/internal/core/model"
)

// Filled is a host with as many more servers as it can take.
type Filled struct {
	Host    *model.Host
	Servers int
	// Reason is what stopped the next one.
	Reason model.Reason
	// Free is what the host and its child providers then have left.
	Free model.Resources
}

// Fill puts servers of the request on every host until it takes no more.
func (p *Pipeline) Fill(in Input) ([]Filled, error) {
	in.Explain, in.Hosts = true, slices.Clone(in.Hosts)
	for i, host := range in.Hosts {
		in.Hosts[i] = built(*host)
	}
	r, err := p.start(in)
	if err != nil {
		return nil, err
	}
	defer r.close()
	filled := make([]Filled, 0, len(in.Hosts))
	for _, d := range r.drops {
		filled = append(filled, Filled{Host: d.host, Reason: d.reason})
	}
	for _, entry := range r.pool {
		f := Filled{Host: entry.Host}
		for {
			// An earlier host may have used up a provider that this one shares.
			host, reason := r.room.admit(f.Host, r.checks)
			if f.Reason = reason; reason != "" {
				break
			}
			cand := r.room.candidate(host, r.checks)
			if cand == nil || in.Request.Demand.IsZero() {
				f.Reason = notOffered
				break
			}
			r.room.take(cand)
			f.Host, f.Servers = built(*r.Consume(in.Request, host, cand, in.Now)), f.Servers+1
		}
		filled = append(filled, f)
	}
	children := r.childStock()
	for i, f := range filled {
		filled[i].Free = free(f.Host.Stock)
		// A host is weighed with the children of one candidate, whose classes must now count them all.
		stock := children[f.Host.UUID]
		left := free(stock)
		for class := range stock.Capacity.All() {
			filled[i].Free = filled[i].Free.With(class, left.Of(class))
		}
	}
	return filled, nil
}

// childStock sums the stock of each host's child providers, by the host's UUID.
func (r *run) childStock() map[string]model.Stock {
	sums := map[string]model.Stock{}
	if o, ok := r.room.(*offered); ok {
		for uuid, p := range o.Providers {
			if sum, child := sums[p.Root], o.stock(uuid); uuid != p.Root {
				sums[p.Root] = model.Stock{Capacity: sum.Capacity.Plus(child.Capacity), Used: sum.Used.Plus(child.Used)}
			}
		}
	}
	return sums
}

func free(s model.Stock) model.Resources {
	left := s.Capacity.Minus(s.Used)
	for class := range left {
		left[class] = max(left[class], 0)
	}
	return left
}

// built returns the host once its builds have ended. IoOpsFilter limits how fast a host fills, not how far.
func built(h model.Host) *model.Host {
	h.Load.IOOps = 0
	return &h
}
