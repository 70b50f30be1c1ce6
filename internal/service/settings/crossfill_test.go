package settings_test

import (
	"strings"
	"testing"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/service/settings"
)

func readCrossFill(t *testing.T, lines string) (*option.CrossFill, error) {
	t.Helper()
	c, err := conf.Parse("nova.conf", "[crossfill]\n"+lines+"\n")
	if err != nil {
		t.Fatal(err)
	}
	return settings.CrossFill(c), c.Err()
}

func TestCrossFillOptions(t *testing.T) {
	if o, err := readCrossFill(t, ""); err != nil || o.Multiplier != 1 || o.QOf(model.VCPU, nil) != 0 {
		t.Errorf("an untouched file gives %+v, %v", o, err)
	}
	if o, err := readCrossFill(t, "policy = nova"); err != nil || o != nil {
		t.Errorf("policy = nova gives %+v, %v", o, err)
	}
	o, err := readCrossFill(t, "q = 0.9\nq_vcpu = 0.5\nq_custom_fpga = 1\nq_bandwidth_mbps = .8\ncrossfill_weight_multiplier = 2")
	if err != nil || o.Multiplier != 2 {
		t.Fatalf("got %+v, %v", o, err)
	}
	for class, want := range map[model.Class]float64{model.VCPU: 0.5, model.MemoryMB: 0.9, model.Bandwidth: 0.8, model.ClassNamed("CUSTOM_FPGA"): 1} {
		if got := o.QOf(class, nil); got != want {
			t.Errorf("q of %v is %v, want %v", class, got, want)
		}
	}
}

func TestCrossFillRefusesBadValues(t *testing.T) {
	for _, line := range []string{"policy = pack", "q = 90", "q = 0", "q = most", "q_vcpu = -1", "q_ram = 0.9", "q_VCPU = 0.9", "crossfill_weight_multiplier = inf"} {
		name, _, _ := strings.Cut(line, " ")
		_, err := readCrossFill(t, line)
		if err == nil || !strings.Contains(err.Error(), "nova.conf:2") || !strings.Contains(err.Error(), "[crossfill] "+name) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestOnlyPreferencesCanBeTurnedOff(t *testing.T) {
	o, err := readCrossFill(t, "disabled_steps = Scarce, replicas")
	if want := ([model.StepCount]bool{model.StepScarce: true, model.StepReplicas: true}); err != nil || o.Disabled != want {
		t.Errorf("got %v, %v", o.Disabled, err)
	}
	if _, err := readCrossFill(t, "disabled_steps = limit"); err == nil || !strings.Contains(err.Error(), "choose from room_to_grow, scarce") {
		t.Errorf("got %v", err)
	}
}

func TestATenantsPolicyKeepsTheOperatorsQUnderNovasWeighers(t *testing.T) {
	c, err := conf.Parse("nova.conf", "[crossfill]\npolicy = nova\nq = 0.5")
	if err != nil {
		t.Fatal(err)
	}
	if o := settings.Weighers(c, model.Newest); o.CrossFill != nil || o.ForPolicies.Q != 0.5 {
		t.Errorf("got %+v", o)
	}
}
