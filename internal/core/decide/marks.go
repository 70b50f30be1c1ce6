package decide

import "nova-crossfill/internal/core/model"

// Marks gives a host's marks, or none if a site's filter rejects it. The others are for weighers that compare hosts.
func (s Seeker) Marks(h *model.Host, others ...*model.Host) model.Marks {
	hosts := []model.Weighed{{Host: h}}
	for _, other := range others {
		hosts = append(hosts, model.Weighed{Host: other})
	}
	hosts = s.Weigh(hosts)
	if len(hosts) == 0 || hosts[0].Host != h {
		return model.Marks{}
	}
	if len(hosts) == 1 {
		// A lone host gets no mark from the site's weighers. Their filters must not see it twice.
		hosts = append(hosts, hosts[0])
		s.run.scale.Weigh(hosts)
	}
	return hosts[0].Marks
}
