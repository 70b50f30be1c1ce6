package settings

import (
	"regexp"
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/openstack/nova/conf"
)

// CrossFill reads the cross-fill weigher's options. It returns nil for policy = nova.
func CrossFill(c *conf.Config) *option.CrossFill {
	s := c.Section("crossfill")
	o := option.DefaultCrossFill()
	o.Multiplier = s.Float("crossfill_weight_multiplier", o.Multiplier)
	o.Q = readQ(s, "q", o.Q)
	o.ClassQ = map[model.Class]float64{}
	for _, name := range s.Names() {
		class, ok := strings.CutPrefix(strings.ToUpper(name), "Q_")
		switch {
		case !ok:
		case name == strings.ToLower(name) && (model.IsPlacementClass(class) || class == model.Bandwidth.String()):
			o.ClassQ[model.ClassNamed(class)] = readQ(s, name, o.Q)
		default:
			s.Reject(name, "names no resource class in lower case: use q_vcpu, q_memory_mb, q_disk_gb, q_bandwidth_mbps or the like")
		}
	}
	switch policy := s.String("policy", ""); strings.ToLower(policy) {
	case "", "crossfill":
	case "nova":
		return nil
	default:
		s.Reject("policy", "is %q: use crossfill or nova", policy)
	}
	return o
}

func readQ(s *conf.Section, name string, fallback float64) float64 {
	q := s.Float(name, fallback)
	if !option.ValidQ(q) {
		s.Reject(name, "is %v: use a share above 0 and at most 1, such as 0.9", q)
		return fallback
	}
	return q
}

var traitName = regexp.MustCompile(`^[A-Z0-9_]{1,255}$`)

func scarceTraits(c *conf.Config) (traits []string) {
	s := c.Section("crossfill")
	for _, name := range s.List("scarce_traits", nil) {
		trait := strings.ToUpper(name)
		if !traitName.MatchString(trait) {
			s.Reject("scarce_traits", "%.60q is not the name of a trait: list names such as CUSTOM_LICENSED, with commas between them", name)
		}
		traits = append(traits, trait)
	}
	return traits
}
