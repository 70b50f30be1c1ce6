package sheet

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
)

// Running is a VM that has not left, with what a plan of moves needs to know of it.
type Running struct {
	VM
	Host, Project string
	// Group is nil, or shared by its members.
	Group   *model.Group
	Movable bool
}

var runningColumns = kind{what: "VMs", limit: vmColumns.limit, optional: slices.Concat(vmColumns.optional, []string{
	"host", "project", "group", "group_policy", "max_server_per_host", "movable"})}

// ReadRunning reads a VMs file that says where on these hosts each VM runs. It leaves out the VMs that have a leave_s.
func ReadRunning(path string, hosts []Host) ([]Running, error) {
	known, groups := map[string]bool{}, groupList{}
	for _, h := range hosts {
		known[h.Name] = true
	}
	vms, err := read(path, runningColumns, func(r *row) func(string) Running {
		named := vm(r)
		v := Running{Host: r.text("host"), Project: r.text("project")}
		if r.text("leave_s") == "" {
			if _, has := r.index["host"]; !has && r.err == nil {
				r.err = fmt.Errorf("line %d: the file has no column host to say where this VM runs; `crossfill snapshot` writes one", r.line)
			} else if !known[v.Host] {
				r.fail("host", "is not in the hosts file")
			}
			v.Group, v.Movable = groups.of(r), r.yes("movable")
		}
		return func(name string) Running { v.VM = named(name); return v }
	})
	if err != nil {
		return nil, err
	}
	if err := groups.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return slices.DeleteFunc(vms, func(v Running) bool { return !math.IsInf(v.Leave, 1) }), nil
}

// yes is true for an empty cell.
func (r *row) yes(column string) bool {
	switch strings.ToLower(r.text(column)) {
	case "no", "n", "false", "0":
		return false
	case "", "yes", "y", "true", "1":
	default:
		r.fail(column, "is not yes or no")
	}
	return true
}

// groupList has the groups by name. Any one of a group's rows may give its policy.
type groupList map[string]*listedGroup

type listedGroup struct {
	model.Group
	// line is the one that gave the policy, or else the first.
	line int
}

var policies = []model.GroupPolicy{model.Affinity, model.AntiAffinity, model.SoftAffinity, model.SoftAntiAffinity}

func (l groupList) of(r *row) *model.Group {
	name := r.text("group")
	policy := model.GroupPolicy(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(r.text("group_policy"))))
	if name == "" {
		if policy != "" {
			r.fail("group_policy", "is given, but no group")
		}
		return nil
	}
	if l[name] == nil {
		l[name] = &listedGroup{model.Group{UUID: name}, r.line}
	}
	g := l[name]
	switch {
	case policy == "" || policy == g.Policy:
	case !slices.Contains(policies, policy):
		r.fail("group_policy", "is not affinity, anti-affinity, soft-affinity or soft-anti-affinity")
	case g.Policy != "":
		r.fail("group_policy", fmt.Sprintf("differs from the policy %s that the group %.40q has on line %d", g.Policy, name, g.line))
	default:
		g.Policy, g.line = policy, r.line
	}
	if most := int(r.whole("max_server_per_host", 0)); most > 0 && g.MaxPerHost > 0 && most != g.MaxPerHost {
		r.fail("max_server_per_host", fmt.Sprintf("differs from the %d that the group %.40q has above", g.MaxPerHost, name))
	} else if most > 0 {
		g.MaxPerHost = most
	}
	return &g.Group
}

func (l groupList) check() error {
	var first *listedGroup
	for _, g := range l {
		if g.MaxPerHost = max(g.MaxPerHost, 1); g.Policy == "" && (first == nil || g.line < first.line) {
			first = g
		}
	}
	if first != nil {
		return fmt.Errorf("line %d: the group %.40q has no group_policy on any of its rows", first.line, first.UUID)
	}
	return nil
}
