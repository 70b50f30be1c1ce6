package policy

import (
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
)

const prefix = "crossfill:"

// known is a hint, without its prefix, and the policies that read it.
type known struct {
	name    string
	readers []string
}

var hints = []known{
	{"policy", nil},
	{"manifest", []string{Pack}},
	{"runtime", []string{"grid", "dag"}},
	{"origin", []string{"grid"}},
	{"input_mb", []string{"grid"}},
	{"output_mb", []string{"grid"}},
	{"inputs", []string{"dag"}},
	{"backup_of", []string{"dag"}},
}

const (
	// prefixSlips is how many letters of the prefix may be wrong, before the right name of a hint.
	prefixSlips = 2
	// longest is how much of a tenant's key is compared.
	longest = 40
)

// CheckHints refuses a new server that has a hint of crossfill's which nothing would read.
// nova keeps a server's hints for good, so they never stop a server that exists.
func CheckHints(req *model.Request) error {
	if len(req.Hints) == 0 || req.Purpose() != model.ForBoot {
		return nil
	}
	// A misspelt hint comes first, since it may be the one that names the policy.
	if key := firstMisspelt(req.Hints); key != "" {
		return fmt.Errorf("hint %.60q: there is no such hint; the nearest is %s", key, nearest(key))
	}
	for _, hint := range hints {
		_, given := req.Hints[prefix+hint.name]
		if given && hint.readers != nil && !slices.Contains(hint.readers, Named(req)) {
			return fmt.Errorf("hint %s%s: it has no effect without the hint %s=%s",
				prefix, hint.name, Hint, strings.Join(hint.readers, " or "))
		}
	}
	return nil
}

// firstMisspelt goes by the alphabet, so that a request always gets the same error.
func firstMisspelt(given map[string][]string) (first string) {
	for key := range given {
		if (first == "" || key < first) && misspelt(key) {
			first = key
		}
	}
	return first
}

func misspelt(key string) bool {
	plain := plain(key)
	for _, hint := range hints {
		head, named := strings.CutSuffix(plain, hint.name)
		if named && len(head) <= len(prefix)+prefixSlips && distance(head, prefix) <= prefixSlips {
			return key != prefix+hint.name
		}
	}
	return strings.HasPrefix(plain, prefix)
}

func plain(key string) string {
	key = strings.TrimSpace(key)
	return strings.ToLower(key[:min(len(key), longest)])
}

func nearest(key string) string {
	key = plain(key)
	return prefix + slices.MinFunc(hints, func(a, b known) int {
		return distance(key, prefix+a.name) - distance(key, prefix+b.name)
	}).name
}

// distance counts the bytes to add, drop or change that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal = row[j+1]
			row[j+1] = min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
