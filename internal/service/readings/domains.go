package readings

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// domain is a guest of libvirt. Its name alone will not do, since each cell numbers its own from 1.
type domain struct{ instance, name model.LabelValue }

func domainOf(labels model.LabelSet) domain { return domain{labels["instance"], labels["domain"]} }

// domains has the servers' UUIDs, for the exporters that give them in a series apart.
// A join in the query would be several times slower, and would fail whole on one doubled series.
type domains map[domain]model.LabelValue

func (r *Reader) readDomains(ctx context.Context, from, to time.Time) (domains, error) {
	const inovex, tinkoff = "libvirt_domain_openstack_info", "libvirt_domain_info_meta"
	series, err := r.options.Prometheus.Series(ctx, []string{inovex, tinkoff}, from, to)
	all := domains{}
	for _, labels := range series {
		uuid := cmp.Or(labels["instance_id"], labels["uuid"])
		if other, seen := all[domainOf(labels)]; seen && other != uuid {
			uuid = "" // There is no telling which of the two a reading is of.
		}
		all[domainOf(labels)] = uuid
	}
	return all, err
}

// serverOf returns the UUID that a series is of, or "".
func (d domains) serverOf(e exporter, labels model.LabelSet) string {
	for _, name := range e.labels {
		if uuid := labels[name]; uuid != "" {
			return strings.ToLower(string(uuid))
		}
	}
	return strings.ToLower(string(d[domainOf(labels)]))
}
