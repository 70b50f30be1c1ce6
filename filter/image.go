package filter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nova-crossfill/internal/model"
	"nova-crossfill/internal/python"
)

func imageProperties(in input) (test, error) {
	image := &in.Image
	wanted := slices.DeleteFunc([]string{
		model.PlatformName("hw_architecture", cmp.Or(image.Property("hw_architecture"), in.opts.DefaultArchitecture)),
		model.PlatformName("img_hv_type", image.Property("img_hv_type")),
		model.PlatformName("hw_vm_mode", image.Property("hw_vm_mode")),
	}, func(name string) bool { return name == "" })
	if len(wanted) == 0 {
		return nil, nil
	}
	versionFits, err := versionPredicate(image.Property("img_hv_requested_version"))
	if err != nil {
		return nil, err
	}
	versionFits = model.Memo(versionFits)
	supports := model.Memo(func(platforms string) bool {
		return slices.ContainsFunc(python.Loads(platforms).Items(), func(platform python.Value) bool {
			names := platform.Items()
			return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, python.StringOf(name)) })
		})
	})
	bits := image.Properties["hw_maxphysaddr_bits"].Number
	wideEnough := model.Memo(func(cpuInfo string) bool {
		have := python.Loads(cpuInfo).Get("maxphysaddr").Get("bits").Number
		return have == 0 || have >= bits
	})
	return func(h *model.Host, _ *model.Candidate) model.Reason {
		switch f := h.Facts; {
		case !supports(f.Platforms):
			return "without the image's architecture, hypervisor or VM mode"
		case f.HypervisorVersion != 0 && !versionFits(f.HypervisorVersion):
			return "outside img_hv_requested_version"
		case bits != 0 && !wideEnough(f.CPUInfo):
			return "short of hw_maxphysaddr_bits"
		}
		return ""
	}, nil
}

var versionClause = regexp.MustCompile(`^\s*(<=|>=|<|>|!=|==)\s*v?(\d{1,9}(?:\.\d{1,9})*)\s*$`)

// versionPredicate reads text such as ">=6.0, <7". nova stores 6.2.0 as 6002000.
func versionPredicate(text string) (func(int64) bool, error) {
	type clause struct {
		operator string
		version  []int64
	}
	var clauses []clause
	for item := range strings.SplitSeq(text, ",") {
		if text == "" {
			break
		}
		match := versionClause.FindStringSubmatch(item)
		if match == nil {
			return nil, fmt.Errorf("image property img_hv_requested_version is %.80q; write it like \">=6.0, <7\"", text)
		}
		c := clause{operator: match[1]}
		for part := range strings.SplitSeq(match[2], ".") {
			n, _ := strconv.ParseInt(part, 10, 64) // the pattern admits only short numbers
			c.version = append(c.version, n)
		}
		clauses = append(clauses, c)
	}
	return func(packed int64) bool {
		var version []int64
		for ; packed > 0; packed /= 1000 {
			version = slices.Insert(version, 0, packed%1000)
		}
		return !slices.ContainsFunc(clauses, func(c clause) bool {
			return !ordered(slices.Compare(trimZeros(version), trimZeros(c.version)), c.operator, 0)
		})
	}, nil
}

func trimZeros(version []int64) []int64 {
	for len(version) > 0 && version[len(version)-1] == 0 {
		version = version[:len(version)-1]
	}
	return version
}

func isolatedHosts(in input) (test, error) {
	isolatedImage := in.Image.ID != "" && slices.Contains(in.opts.IsolatedImages, in.Image.ID)
	if !isolatedImage && (!in.opts.RestrictIsolatedHosts || len(in.opts.IsolatedHosts) == 0) {
		return nil, nil
	}
	reason := model.Reason("kept for isolated images")
	if isolatedImage {
		reason = "not among isolated_hosts"
	}
	isolated := map[string]bool{}
	for _, host := range in.opts.IsolatedHosts {
		isolated[host] = true
	}
	return func(h *model.Host, _ *model.Candidate) model.Reason {
		return unless(isolated[h.Name] == isolatedImage, reason)
	}, nil
}
