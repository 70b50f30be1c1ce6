package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/python"
)

// Constraints returns the flavor's value for an extra spec such as "hw:cpu_policy",
// and the image's for its twin "hw_cpu_policy".
func (g *Guest) Constraints(key string) (flavor, image string) {
	return g.Flavor.ExtraSpecs[key], g.Image.Property(strings.Replace(key, ":", "_", 1))
}

// Constraint returns the one value that the flavor and the image ask for, or "".
func (g *Guest) Constraint(key string, allowed ...string) (string, error) {
	flavor, image := g.Constraints(key)
	if flavor != "" && image != "" && flavor != image {
		return "", Conflict(key, flavor, image)
	}
	value := cmp.Or(flavor, image)
	return value, CheckConstraint(key, value, allowed...)
}

// Flag is Constraint for a yes or a no.
func (g *Guest) Flag(key string) (bool, error) {
	flavor, image := g.Constraints(key)
	if flavor != "" && image != "" && python.IsTrue(flavor) != python.IsTrue(image) {
		return false, Conflict(key, flavor, image)
	}
	return python.IsTrue(cmp.Or(flavor, image)), nil
}

// Conflict is the error for a flavor and an image that cannot both have their way.
func Conflict(key, flavor, image string) error {
	return fmt.Errorf("%s is %.40q in the flavor and %.40q in the image; change one of them", key, flavor, image)
}

// CheckConstraint returns an error for a value that is set and not allowed. An empty list allows any.
func CheckConstraint(key, value string, allowed ...string) error {
	if value == "" || len(allowed) == 0 || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %.40q; it must be one of %s", key, value, strings.Join(allowed, ", "))
}
