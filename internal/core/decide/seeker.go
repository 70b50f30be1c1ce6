package decide

import (
	"time"

	"nova-crossfill/internal/core/model"
)

// Seeker judges hosts for one request, one by one, for a planner that keeps its own list of them. It is for one goroutine.
type Seeker struct{ run *run }

// Seek prepares a Seeker. Only the request's query, filters and weighers count: not its destination or batch policy.
func (p *Pipeline) Seek(req *model.Request, outlook model.Outlook, now time.Time) (Seeker, error) {
	r, err := p.prepare(Input{Request: req, State: model.State{Outlook: outlook}, Now: now})
	return Seeker{r}, err
}

// Rejects says why the host cannot take the server.
func (s Seeker) Rejects(h *model.Host, pools model.Pools) model.Reason {
	s.run.Pools = pools
	return s.run.admit(h)
}

// Server returns the server as it would be on a host that is not rejected.
func (s Seeker) Server(uuid string, h *model.Host, pools model.Pools) *model.Server {
	s.Rejects(h, pools)
	return s.run.server(uuid, h, s.run.Finder.Found())
}

// Weigh sets each host's weight.
func (s Seeker) Weigh(hosts []model.Weighed) { s.run.scale.Weigh(hosts) }
