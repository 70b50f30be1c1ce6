// Package weigher ranks hosts, with nova's weighers and with cross-fill.
package weigher

import (
	"fmt"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// class is one of nova's weighers.
type class struct {
	path  string
	since model.Release
	// prepare returns nil if the weigher cannot tell the request's hosts apart.
	prepare func(*option.Weighers, *model.Request, time.Time) *term
	// spreads marks those that would pull against cross-fill.
	spreads bool
}

const module = "nova.scheduler.weights."

// classes is in the order of nova's file names, which is the order in which weights are added up.
var classes = []class{
	{path: module + "affinity.ServerGroupSoftAffinityWeigher", prepare: softAffinity},
	{path: module + "affinity.ServerGroupSoftAntiAffinityWeigher", prepare: softAntiAffinity},
	{path: module + "compute.BuildFailureWeigher", prepare: buildFailure},
	{path: module + "cpu.CPUWeigher", prepare: freeCPU, spreads: true},
	{path: module + "cross_cell.CrossCellWeigher", prepare: crossCell},
	{path: module + "disk.DiskWeigher", prepare: freeDisk, spreads: true},
	{path: module + "hypervisor_version.HypervisorVersionWeigher", prepare: hypervisorVersion, since: model.Bobcat},
	{path: module + "image_props.ImagePropertiesWeigher", prepare: imageProperties, since: model.Epoxy},
	{path: module + "io_ops.IoOpsWeigher", prepare: ioOps},
	{path: module + "metrics.MetricsWeigher", prepare: metrics},
	{path: module + "num_instances.NumInstancesWeigher", prepare: numInstances, since: model.Bobcat},
	{path: module + "pci.PCIWeigher", prepare: freePCI},
	{path: module + "ram.RAMWeigher", prepare: freeRAM, spreads: true},
}

// Set is the configured weighers. It is safe for concurrent use.
type Set struct {
	opts    option.Weighers
	classes []class
}

// New returns the weighers that the options name.
func New(opts option.Weighers) (*Set, error) {
	s := &Set{opts: opts}
	for _, path := range opts.Classes {
		before := len(s.classes)
		for _, c := range classes {
			if path == c.path || path == option.AllWeighers && opts.Release >= c.since {
				s.classes = append(s.classes, c)
			}
		}
		if len(s.classes) == before {
			return nil, fmt.Errorf("weigher %q is not one of nova's own, and crossfill cannot run Python: "+
				"remove it from weight_classes, or keep the stock scheduler", path)
		}
	}
	if opts.CrossFill != nil {
		s.classes = slices.DeleteFunc(s.classes, func(c class) bool { return c.spreads })
	}
	return s, nil
}

// Prepare reads the request, once for all of its rounds.
func (s *Set) Prepare(req *model.Request, now time.Time) (*Scale, error) {
	terms := make([]term, 0, len(s.classes)+1)
	for _, c := range s.classes {
		if t := c.prepare(&s.opts, req, now); t != nil {
			terms = append(terms, *t)
		}
	}
	if opts := s.opts.CrossFill; opts != nil {
		values := newFit(opts, req, now).values
		terms = append(terms, term{values: values, scaling: asIs, key: "crossfill_weight_multiplier", multiplier: opts.Multiplier})
	}
	return newScale(terms), nil
}
