// Package weigher ranks hosts, with nova's weighers and with cross-fill.
package weigher

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// class is one of nova's weighers.
type class struct {
	path  string
	since model.Release
	// prepare returns nil if the weigher cannot tell the request's hosts apart. A class that runs in Python has none.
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
		if slices.Contains(opts.Python, path) {
			s.classes = append(s.classes, class{path: path})
			continue
		}
		before := len(s.classes)
		for _, c := range classes {
			if path == c.path || path == option.AllWeighers && opts.Release >= c.since {
				s.classes = append(s.classes, c)
			}
		}
		if len(s.classes) == before {
			return nil, fmt.Errorf("weigher %q is not one that crossfill has", path)
		}
	}
	if opts.CrossFill != nil {
		s.classes = slices.DeleteFunc(s.classes, func(c class) bool { return c.spreads })
	}
	return s, nil
}

// Prepare reads the request, once for all of its rounds. It weighs each host by itself, with no regard for the rest of the cloud.
func (s *Set) Prepare(req *model.Request, now time.Time) (*Scale, error) {
	terms, _ := s.terms(req, model.Outlook{}, now, nil)
	return newScale(terms), nil
}

// PrepareIn is Prepare for a request in this cloud. Under cross-fill it also keeps the server off hosts that others will need.
func (s *Set) PrepareIn(cloud model.State, req *model.Request, now time.Time, sites ...model.Weigher) *Scale {
	terms, fit := s.terms(req, cloud.Outlook, now, sites)
	if fit != nil {
		terms = append(terms, guards(fit, req, cloud, now)...)
	}
	return newScale(terms)
}

// terms returns no fit under nova's policy.
func (s *Set) terms(req *model.Request, outlook model.Outlook, now time.Time, sites []model.Weigher) (terms []term, f *fit) {
	terms = make([]term, 0, len(s.classes)+1)
	sites = slices.Clone(sites)
	for _, c := range s.classes {
		if c.prepare != nil {
			if t := c.prepare(&s.opts, req, now); t != nil {
				terms = append(terms, *t)
			}
		} else if i := slices.IndexFunc(sites, func(w model.Weigher) bool { return w.Name == c.path }); i >= 0 {
			// It keeps its place in the sum, since the last bit can split a tie.
			terms = append(terms, termOf(sites[i]))
			sites = slices.Delete(sites, i, i+1)
		}
	}
	for _, w := range sites {
		terms = append(terms, termOf(w))
	}
	if opts := s.opts.CrossFill; opts != nil {
		f = newFit(opts, req, outlook, now)
		terms = append(terms, term{values: f.values, scaling: asIs, key: "crossfill_weight_multiplier", multiplier: opts.Multiplier})
	}
	return terms, f
}

func termOf(w model.Weigher) term {
	return term{values: each(w.Value), scaling: asIs, key: w.Name[strings.LastIndex(w.Name, ".")+1:], fixed: true, multiplier: 1}
}
