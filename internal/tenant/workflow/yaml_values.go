package workflow

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"nova-crossfill/internal/yamlfile"
)

// whole refuses the fractions that the library would cut off.
type whole int

func (*whole) Wanted() string { return "a whole number" }

func (w *whole) UnmarshalYAML(node *yaml.Node) error {
	number, err := strconv.ParseFloat(strings.TrimSpace(node.Value), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		return strconv.ErrSyntax
	}
	*w = whole(number)
	return nil
}

type seconds float64

func (*seconds) Wanted() string { return yamlfile.WantedDuration }

func (s *seconds) UnmarshalYAML(node *yaml.Node) error {
	text := strings.ToLower(strings.TrimSpace(node.Value))
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		*s = seconds(number)
		return nil
	}
	duration, err := time.ParseDuration(spaceAtUnit.ReplaceAllString(text, "$1"))
	*s = seconds(duration.Seconds())
	return err
}

var (
	spaceAtUnit = regexp.MustCompile(`\s*([a-z]+)\s*`)
	sizePattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(?:b|([kmgt])(i?)b?)$`)
)

// parseSize insists on a unit: a bare 200 could be bytes or megabytes.
func parseSize(node *yaml.Node) (int64, error) {
	if yamlfile.Empty(node) || node.Value == "0" {
		return 0, nil
	}
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(node.Value)))
	if parts == nil {
		return 0, fmt.Errorf("must be a number with a unit, such as 200MB or 1.5GiB, not %.40q", node.Value)
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // too large a number comes back infinite
	if prefix := parts[2]; prefix != "" {
		base := 1000.0
		if parts[3] == "i" {
			base = 1024
		}
		size *= math.Pow(base, float64(1+strings.Index("kmgt", prefix)))
	}
	return int64(math.Round(min(size, MaxEdgeBytes+1))), nil
}
