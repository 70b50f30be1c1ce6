package model

import (
	"slices"
	"unique"
)

// Project is a project's ID, in a form that is quick to compare. The zero value is no project.
type Project struct{ id unique.Handle[string] }

// ProjectOf returns the zero value for an empty ID.
func ProjectOf(id string) Project {
	if id == "" {
		return Project{}
	}
	return Project{unique.Make(id)}
}

// ProjectUse is the vCPUs of one project's servers.
type ProjectUse struct {
	Project Project
	VCPUs   int64
}

// ProjectUses has each project once. A server with no project is in none of them.
type ProjectUses []ProjectUse

// sharedCPUs leaves out pinned CPUs, once the server's claim has been read.
func (s *Server) sharedCPUs() int64 {
	for _, a := range s.Allocations {
		if a.Resources.Of(MemoryMB) > 0 {
			return a.Resources.Of(VCPU)
		}
	}
	return s.Flavor.VCPUs
}

// add changes the list in place.
func (uses ProjectUses) add(id string, vcpus int64) ProjectUses {
	if id == "" || vcpus == 0 {
		return uses
	}
	project := ProjectOf(id)
	i := slices.IndexFunc(uses, func(use ProjectUse) bool { return use.Project == project })
	if i < 0 {
		i = len(uses)
		uses = append(uses, ProjectUse{Project: project})
	}
	uses[i].VCPUs += vcpus
	if uses[i].VCPUs == 0 {
		return slices.Delete(uses, i, i+1)
	}
	return uses
}

// projectCount follows the vCPUs of each project in a whole cloud.
type projectCount struct {
	vcpus map[string]int64
	// total includes the servers with no project.
	total   int64
	largest string
	// overtaken is set if another project may be the largest by now.
	overtaken bool
}

func (p *projectCount) count(s *Server, sign int64) {
	p.total += sign * s.sharedCPUs()
	if s.ProjectID == "" {
		return
	}
	count(p.vcpus, s.ProjectID, sign*s.sharedCPUs())
	if sign < 0 && s.ProjectID == p.largest {
		p.overtaken = true
	} else if p.vcpus[s.ProjectID] > p.vcpus[p.largest] {
		p.largest = s.ProjectID
	}
}

// majority returns the project with more than half of the vCPUs, if there is one.
func (p *projectCount) majority() ProjectUse {
	if p.overtaken && 2*p.vcpus[p.largest] <= p.total {
		for id, vcpus := range p.vcpus {
			if vcpus > p.vcpus[p.largest] {
				p.largest = id
			}
		}
	}
	p.overtaken = false
	if vcpus := p.vcpus[p.largest]; 2*vcpus > p.total {
		return ProjectUse{ProjectOf(p.largest), vcpus}
	}
	return ProjectUse{}
}
