package sheet

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// zoneNotes names the zones of a hosts file that differ only in letter case.
func zoneNotes(path string, hosts []Host) []string {
	var alike []string
	first := map[string]string{}
	seen := map[string]bool{}
	for _, h := range hosts {
		zone := h.Aggregates.Zone(h.Site)
		if seen[zone] {
			continue
		}
		seen[zone] = true
		if other, clash := first[strings.ToLower(zone)]; clash {
			alike = append(alike, other, zone)
		} else {
			first[strings.ToLower(zone)] = zone
		}
	}
	if len(alike) == 0 {
		return nil
	}
	slices.Sort(alike)
	const note = "%s: The zones %s differ only in letter case. nova allows that, so they count as separate zones. " +
		"If that is a slip, give them one spelling."
	return []string{fmt.Sprintf(note, filepath.Base(path), Listed(slices.Compact(alike)))}
}
