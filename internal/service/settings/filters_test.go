package settings_test

import (
	"strings"
	"testing"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/service/settings"
)

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"[filter_scheduler]\nenabled_filters = ComputeFilter, AcmeFilter":   "AcmeFilter",
		"[filter_scheduler]\nweight_classes = acme.Weigher":                 "acme.Weigher",
		"[filter_scheduler]\nram_weight_multiplier = high":                  "ram_weight_multiplier",
		"[crossfill]\nbuild_failure_half_life = -1":                         "build_failure_half_life",
		"[scheduler]\nquery_placement_for_routed_network_aggregates = true": "Neutron",
	} {
		c, err := conf.Parse("nova.conf", text)
		if err == nil {
			_, err = settings.Rules(c, model.Epoxy, nil)
		}
		if err == nil || strings.Count(err.Error(), want) != 1 {
			t.Errorf("%q: got %v, want an error that names %s once", text, err, want)
		}
	}
}

func TestDownTimeOutlastsAHeartbeat(t *testing.T) {
	c, err := conf.Parse("nova.conf", "[DEFAULT]\nreport_interval = 61\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := settings.Filters(c, model.Epoxy).ServiceDownTime; got != 152*time.Second {
		t.Errorf("got %v, want 2m32s", got)
	}
}
