package settings

import (
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/service/prom"
	"nova-crossfill/internal/service/readings"
)

// prometheus returns nil if there is none.
func prometheus(c *conf.Config) *prom.Client {
	s := c.Section("crossfill")
	address := s.String("prometheus_url", "")
	if address == "" {
		return nil
	}
	client, err := prom.New(address)
	if err != nil {
		s.Reject("prometheus_url", "%v", err)
	}
	return client
}

// Readings returns nil if the servers' load is not to be read.
func Readings(c *conf.Config) *readings.Options {
	s := c.Section("crossfill")
	o := &readings.Options{
		Prometheus: prometheus(c),
		Query:      s.String("readings_query", ""),
		Label:      s.String("readings_label", "uuid"),
	}
	wanted := s.Bool("readings", true)
	if wanted && o.Query != "" && s.String("prometheus_url", "") == "" {
		s.Reject("readings_query", "needs prometheus_url")
	}
	if o.Label == "" {
		s.Reject("readings_label", "is empty: name the label that has the server's UUID")
	}
	if !wanted || o.Prometheus == nil {
		return nil
	}
	return o
}
