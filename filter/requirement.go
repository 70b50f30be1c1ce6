package filter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/python"
)

// requirement is the value of an extra spec, such as ">= 4" or "<or> a <or> b".
type requirement struct {
	matches func(string) bool
	unmet   model.Reason
}

// orders says, for each operator, whether it accepts less, equal and greater.
var orders = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

func ordered[T cmp.Ordered](a T, operator string, b T) bool {
	return orders[operator][cmp.Compare(a, b)+1]
}

func newRequirement(key, text string) requirement {
	r := requirement{
		matches: func(value string) bool { return value == text },
		unmet:   model.UnmatchedSpec(key),
	}
	words := strings.Fields(text)
	if len(words) == 0 {
		return r
	}
	operator, operands := words[0], words[1:]
	switch operator {
	case "<or>":
		r.matches = func(value string) bool {
			for i := 0; i < len(operands); i += 2 {
				if operands[i] == value {
					return true
				}
			}
			return false
		}
	case "<in>":
		operands = operands[:min(len(operands), 1)]
		fallthrough
	case "<all-in>":
		r.matches = func(value string) bool {
			return !slices.ContainsFunc(operands, func(word string) bool { return !strings.Contains(value, word) })
		}
	case "s==", "s!=", "s<", "s<=", "s>", "s>=":
		r.matches = func(value string) bool { return ordered(value, operator[1:], operands[0]) }
	case "=":
		operator = ">="
		fallthrough
	case "==", "!=", ">=", "<=":
		if len(operands) == 0 {
			break
		}
		want, ok := python.ParseFloat(operands[0])
		if !ok {
			return malformed(key, fmt.Sprintf("%.40q is not a number", operands[0]))
		}
		r.matches = func(value string) bool {
			have, ok := python.ParseFloat(value)
			if math.IsNaN(have) || math.IsNaN(want) {
				return ok && operator == "!="
			}
			return ok && ordered(have, operator, want)
		}
	default:
		return r
	}
	if len(operands) == 0 {
		return malformed(key, "nothing follows "+words[0])
	}
	return r
}

// malformed is no error, since an unscoped key may never be compared with anything.
func malformed(key, cause string) requirement {
	return requirement{
		matches: func(string) bool { return false },
		unmet:   model.MalformedSpec(key, cause),
	}
}
