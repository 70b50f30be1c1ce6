package settings

import (
	"math"
	"strconv"
	"strings"

	"nova-crossfill/internal/core/policy/grid"
	"nova-crossfill/internal/core/policy/timeline"
	"nova-crossfill/internal/openstack/nova/conf"
)

// slowestLink, in megabytes a second, keeps every transfer time finite.
const slowestLink = 0.001

// Grid reads the options of the grid policy.
func Grid(c *conf.Config) grid.Options {
	return grid.Options{
		Network:   siteNetwork(c),
		Threshold: floatAtLeast(c.Section("crossfill"), "grid_threshold", grid.DefaultThreshold, 0),
	}
}

func siteNetwork(c *conf.Config) timeline.Network {
	s := c.Section("crossfill")
	network := timeline.Network{
		DefaultZone: c.Section("DEFAULT").String("default_availability_zone", "nova"),
		Links:       map[[2]string]timeline.Link{},
		Default: timeline.Link{
			Latency:     floatAtLeast(s, "site_latency_seconds", 0.05, 0),
			MBPerSecond: floatAtLeast(s, "site_megabytes_per_second", 100, slowestLink),
		},
	}
	for _, item := range s.List("site_links", nil) {
		if strings.TrimSpace(item) == "" {
			continue
		}
		pair, link, ok := parseSiteLink(item)
		if _, repeated := network.Links[pair]; !ok {
			s.Reject("site_links", "%q is not SITE:SITE:LATENCY_SECONDS:MEGABYTES_PER_SECOND for two sites, as in east:west:0.04:125", item)
		} else if repeated {
			s.Reject("site_links", "%s and %s are linked twice; a link works both ways", pair[0], pair[1])
		} else {
			network.Links[pair] = link
		}
	}
	return network
}

// parseSiteLink splits on colons, which nova forbids in the name of a zone.
func parseSiteLink(item string) (pair [2]string, link timeline.Link, ok bool) {
	fields := strings.Split(item, ":")
	if len(fields) != 4 {
		return pair, link, false
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	pair = [2]string{min(fields[0], fields[1]), max(fields[0], fields[1])}
	latency, latencyErr := strconv.ParseFloat(fields[2], 64)
	rate, rateErr := strconv.ParseFloat(fields[3], 64)
	ok = pair[0] != "" && pair[0] != pair[1] && latencyErr == nil && rateErr == nil &&
		latency >= 0 && rate >= slowestLink && !math.IsInf(latency+rate, 0)
	return pair, timeline.Link{Latency: latency, MBPerSecond: rate}, ok
}

func floatAtLeast(s *conf.Section, name string, def, least float64) float64 {
	value := s.Float(name, def)
	if value < least {
		s.Reject(name, "%v is less than %v", value, least)
		return def
	}
	return value
}
