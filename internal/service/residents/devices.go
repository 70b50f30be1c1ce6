package residents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
)

// extraGroups asks for what a server holds on child providers and its stored RequestSpec does not name.
// nova works out the groups of ports and PCI devices anew for each move.
func extraGroups(stored *model.Request, h *model.Host, s *model.Server) (groups []model.ResourceGroup) {
	if stored == nil || h.Tree == nil {
		return nil
	}
	for _, child := range h.Tree[1:] {
		group := model.ResourceGroup{Suffix: fmt.Sprint("_held", len(groups))}
		for class, amount := range s.On(child.UUID).All() {
			if stored.Demand.Of(class) == 0 {
				group.Resources = group.Resources.With(class, amount)
			}
		}
		if group.Resources.IsZero() {
			continue
		}
		group.Required = slices.DeleteFunc(child.Traits.Names(), func(trait string) bool {
			return !strings.HasPrefix(trait, "CUSTOM_PHYSNET_") && !strings.HasPrefix(trait, "CUSTOM_VNIC_TYPE_")
		})
		groups = append(groups, group)
	}
	return groups
}

// withGroups returns a copy that the pre-filters may change.
func withGroups(stored *model.Request, extra []model.ResourceGroup) *model.Request {
	if stored == nil {
		return &model.Request{}
	}
	req := *stored
	if req.Fallback != nil {
		req.Fallback = new(*req.Fallback)
	}
	for _, group := range extra {
		req.Demand = req.Demand.Plus(group.Resources)
		for _, q := range req.Queries() {
			q.Groups, q.GroupPolicy = append(slices.Clip(q.Groups), group), cmp.Or(q.GroupPolicy, "none")
		}
	}
	return &req
}

// boundToHardware says what keeps a running server on its host's hardware, or returns "".
func boundToHardware(req *model.Request) string {
	specs := req.Flavor.ExtraSpecs
	switch {
	case len(req.PCI) > 0 || specs["accel:device_profile"] != "":
		return "a passed-through device"
	case specs["hw:tpm_version"] != "" || req.Image.Property("hw_tpm_version") != "":
		return "a virtual TPM"
	}
	for class := range req.Demand.All() {
		switch name := class.String(); {
		case name == "VGPU" || name == "PGPU" || name == "FPGA":
			return "a passed-through device"
		case name == "MEM_ENCRYPTION_CONTEXT":
			return "encrypted memory"
		case strings.HasPrefix(name, "CUSTOM_PMEM_NAMESPACE_"):
			return "persistent memory"
		}
	}
	return ""
}
