package batch

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"nova-crossfill/internal/core/manifest"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
	"nova-crossfill/internal/core/policy/grid"
	"nova-crossfill/internal/core/policy/timeline"
	"nova-crossfill/internal/tenant/cloud"
)

// resolve returns, for each entry, the request that would boot all its servers, but for the group.
// An entry that lacks no server may name what the cloud no longer has.
func (b *Batch) resolve(ctx context.Context, c cloud.API, kept map[string]cloud.Server) ([]cloud.Boot, error) {
	boots := make([]cloud.Boot, len(b.Entries))
	inGroup := map[string][]manifest.Entry{}
	for i, e := range b.Entries {
		template, err := c.Resolve(ctx, e.Settings.Settings)
		if err != nil && len(e.absent(kept)) > 0 {
			return nil, fmt.Errorf("%s: line %d: server %q: %w", b.Path, e.Line, e.Name, err)
		}
		boots[i] = cloud.Boot{Template: template, Name: e.Name, Count: e.Count, Tag: b.label(), Hints: e.hints()}
		boots[i].Hints[policy.Hint] = []string{b.Policy}
		if template.Size.RAM > 0 { // Else it is the flavor that has gone.
			inGroup[b.groupOf(e)] = append(inGroup[b.groupOf(e)], manifest.Entry{Count: e.Count, Demand: demand(template)})
		}
	}
	if b.Policy != packPolicy {
		return boots, nil
	}
	// The scheduler plans one group at a time, so each has a manifest of its own.
	manifests := map[string][]string{}
	for group, entries := range inGroup {
		hint, err := manifest.Encode(entries)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.Path, err)
		}
		manifests[group] = []string{hint}
	}
	for i, e := range b.Entries {
		if hint := manifests[b.groupOf(e)]; hint != nil {
			boots[i].Hints[manifest.Hint] = hint
		}
	}
	return boots, nil
}

func (j Job) hints() map[string][]string {
	hints := map[string][]string{}
	for key, amount := range map[string]float64{
		timeline.RuntimeHint: j.Runtime.Seconds(), grid.InputHint: j.InputMB, grid.OutputHint: j.OutputMB,
	} {
		if amount > 0 {
			hints[key] = []string{strconv.FormatFloat(amount, 'f', -1, 64)}
		}
	}
	if j.Origin != "" {
		hints[grid.OriginHint] = []string{j.Origin}
	}
	return hints
}

var resourceSpec = regexp.MustCompile(`^resources[\w-]*:([A-Z0-9_]+)$`)

// demand is what nova will ask of Placement for one server, as far as its flavor tells.
func demand(t cloud.Template) model.Resources {
	flavor := t.Size
	disk := flavor.Ephemeral + (flavor.Swap+1023)/1024
	if !t.FromVolume() {
		disk += flavor.Disk
	}
	amounts := map[string]int64{}
	for key, value := range flavor.ExtraSpecs {
		if class := resourceSpec.FindStringSubmatch(key); class != nil {
			amount, _ := strconv.ParseInt(value, 10, 64) // nova too passes over what is not a number
			amounts[class[1]] += amount
		}
	}
	cpu := "VCPU"
	if _, pinned := amounts["PCPU"]; pinned || flavor.ExtraSpecs["hw:cpu_policy"] == "dedicated" {
		cpu = "PCPU"
	}
	for class, amount := range map[string]int{cpu: flavor.VCPUs, "MEMORY_MB": flavor.RAM, "DISK_GB": disk} {
		if _, overridden := amounts[class]; !overridden {
			amounts[class] = int64(amount)
		}
	}
	return model.ResourcesNamed(amounts)
}
