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
	// IoOpsFilter limits how fast a host fills, not how far.
	in.Explain, in.Hosts = true, slices.Clone(in.Hosts)
	for i, host := range in.Hosts {
		in.Hosts[i] = new(*host)
		in.Hosts[i].Load.IOOps = 0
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
		f, err := r.fill(entry.Host)
		if err != nil {
			return nil, err
		}
		filled = append(filled, f)
	}
	for i, f := range filled {
		for class := range f.Host.Capacity.All() {
			filled[i].Free = filled[i].Free.With(class, f.Host.Free(class))
		}
	}
	return filled, nil
}

func (r *run) fill(host *model.Host) (f Filled, err error) {
	f.Host, r.picks = host, nil
	for {
		if f.Reason, err = r.rejects(f.Host); err != nil || f.Reason != "" {
			return f, err
		}
		pick := model.Pick{Choice: r.found(f.Host)}
		pick.Server = r.server("", f.Host, pick.Candidate)
		pick.Server.Building = false
		f.Host, r.Pools, f.Servers = f.Host.With(pick.Server), r.Pools.With(pick.Server), f.Servers+1
		if r.site != nil {
			r.picks = append(r.picks, pick)
		} else {
			// Nothing reads them, and copying the list for each server would take quadratic time.
			f.Host.Servers = host.Servers
		}
	}
}
