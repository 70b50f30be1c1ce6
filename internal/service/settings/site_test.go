package settings_test

import (
	"strings"
	"testing"

	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/service/settings"
)

func TestOnlyAClassThatCrossfillLacksCallsForPython(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "",
		"available_filters = acme.UnusedFilter": "",
		"available_filters = blazarnova.scheduler.filters.blazar_filter.BlazarFilter\nenabled_filters = BlazarFilter": "",
		"enabled_filters = ComputeFilter, AcmeFilter":                                                                 "AcmeFilter",
		"available_filters = acme.filters.ComputeFilter":                                                              "ComputeFilter",
		"available_filters = nova.scheduler.filters.acme.ComputeFilter":                                               "ComputeFilter",
		"available_filters = nova.scheduler.filters.compute_filter.ComputeFilter":                                     "",
		"available_filters = acme.all_filters":                                                                        "acme.all_filters",
		"weight_classes = acme.Weigher":                                                                               "acme.Weigher",
		"[crossfill]\npython_classes = nova.scheduler.weights.ram.RAMWeigher":                                         "RAMWeigher",
	} {
		c, err := conf.Parse("nova.conf", "[filter_scheduler]\n"+text)
		if err != nil {
			t.Fatal(err)
		}
		if o := settings.Site(c); strings.Join(o.Foreign, " ") != want || (o.Python == nil) != (want == "") {
			t.Errorf("%q: got %+v", text, o)
		}
	}
}
