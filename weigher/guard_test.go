package weigher

import (
	"testing"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

func TestPackingYieldsToWhatOthersNeed(t *testing.T) {
	type r = model.Resources
	host := func(vcpus int64, changes ...func(*model.Host)) *model.Host {
		h := stocked(r{32, 64}, r{vcpus, 2 * vcpus})
		h.Facts = &model.Facts{}
		for _, change := range changes {
			change(h)
		}
		return h
	}
	gpu := model.ClassNamed("VGPU")
	withGPU := func(h *model.Host) { h.Capacity = h.Capacity.With(gpu, 4) }
	licensed := func(h *model.Host) { h.Traits = model.SetOf("CUSTOM_LICENSED") }
	special := func(h *model.Host) { withMetadata(h, map[string]string{"availability_zone": "special"}) }
	growing := func(h *model.Host) {
		h.Growth = []model.Growth{{Group: "growing", Size: model.Size{VCPUs: 8, MemoryMB: 16}}}
	}
	enabled := func(ago time.Duration) func(*model.Host) {
		return func(h *model.Host) { h.EnabledAt = fitNow.Add(-ago) }
	}
	emptied := host(8, func(h *model.Host) { h.Name, h.Service.Disabled = "emptied", true })
	scarce := model.Outlook{Scarce: model.Scarce{{Trait: "CUSTOM_LICENSED"}, {Class: gpu}}}
	affinity := &model.Group{UUID: "new", Policy: model.Affinity}

	for name, c := range map[string]struct {
		req       model.Request
		outlook   model.Outlook
		bestFirst []*model.Host
	}{
		"the default zone": {req: model.Request{Zone: "nova"}, outlook: scarce, bestFirst: []*model.Host{host(0), host(0, withGPU), host(16, special)}},
		"no zone":          {bestFirst: []*model.Host{host(16, special), host(0)}},
		"the rarest host comes last": {outlook: scarce, bestFirst: []*model.Host{
			host(0), host(16, licensed), host(0, licensed), host(28, withGPU)}},
		"a server that needs the trait": {req: model.Request{Query: model.Query{RootRequired: []string{"CUSTOM_LICENSED"}}}, outlook: scarce,
			bestFirst: []*model.Host{host(16, licensed), host(0), host(28, licensed, withGPU)}},
		"a group starts half free, or else on the roomiest": {req: model.Request{Group: affinity}, bestFirst: []*model.Host{
			host(16), host(0), host(18), host(24), host(30)}},
		"a group of many starts on more": {req: model.Request{Group: affinity, Instances: make([]string, 3)}, bestFirst: []*model.Host{
			host(2), host(0), host(4), host(16)}},
		"others keep out of a group's room": {bestFirst: []*model.Host{host(22, growing), host(0), host(24, growing)}},
		"leaving a disabled host": {req: model.Request{IgnoreHosts: []string{"emptied"}}, bestFirst: []*model.Host{
			host(0, enabled(time.Minute)), host(16, enabled(time.Hour)), host(24), host(0)}},
		"leaving any other": {req: model.Request{IgnoreHosts: []string{"other"}}, bestFirst: []*model.Host{host(24), host(0, enabled(time.Minute))}},
		"consolidating": {outlook: model.Outlook{Consolidating: true}, bestFirst: []*model.Host{
			host(16, func(h *model.Host) { h.Servers = make([]*model.Server, 8) }), host(18)}},
		"the last place for a large flavor": {
			outlook:   model.Outlook{Fill: 0.9, Mix: []model.SizeShare{{Size: model.Size{VCPUs: 16, MemoryMB: 32}, Share: 1}}},
			bestFirst: []*model.Host{host(8), host(16)}},
	} {
		set, err := New(option.Weighers{CrossFill: option.DefaultCrossFill()})
		if err != nil {
			t.Fatal(err)
		}
		if c.req.Demand = (r{2, 4}); c.req.Instances == nil {
			c.req.Instances = []string{"one"}
		}
		var weighed []model.Weighed
		for _, h := range c.bestFirst {
			weighed = append(weighed, model.Weighed{Host: h})
		}
		set.PrepareIn(model.State{Hosts: append(c.bestFirst, emptied), Outlook: c.outlook}, &c.req, fitNow).Weigh(weighed)
		for i, w := range weighed[1:] {
			if weighed[i].Weight <= w.Weight {
				t.Errorf("%s: host %d weighs %v and host %d weighs %v", name, i, weighed[i].Weight, i+1, w.Weight)
			}
		}
	}
}
