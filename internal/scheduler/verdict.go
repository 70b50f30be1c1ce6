package scheduler

import (
	"fmt"
	"slices"

	"nova-crossfill/internal/decide"
)

// Verdict is how the stock scheduler's choice compares with crossfill's.
type Verdict string

// The verdicts, from the least alarming to the most.
const (
	Unknown  Verdict = "unknown"
	Same     Verdict = "same"
	Tie      Verdict = "tie"
	Differs  Verdict = "differs"
	Rejected Verdict = "rejected"
)

// Verdicts lists them in that order.
var Verdicts = []Verdict{Unknown, Same, Tie, Differs, Rejected}

// tieWeight absorbs the rounding of weights that are added in another order.
const tieWeight = 1e-12

func (t *task) worst(judgements []decide.Judgement, chosen []string) (worst Verdict, why string) {
	worst = Unknown
	for i, j := range judgements {
		stock, ours := chosen[i], "no host"
		if host := t.fleet.Host(stock); host != nil {
			stock = host.Label()
		}
		if j.Best != nil {
			ours = j.Best.Label()
		}
		verdict, text := Differs, fmt.Sprintf("stock chose %s; crossfill prefers %s, by a weight of %.4g", stock, ours, j.Behind)
		switch {
		case j.Rejected != "":
			verdict, text = Rejected, fmt.Sprintf("stock chose %s, which crossfill rejects as %s; it would choose %s", stock, j.Rejected, ours)
		case j.Best.UUID == chosen[i]:
			verdict, text = Same, "both chose "+stock
		case max(j.Behind, -j.Behind) <= tieWeight:
			verdict, text = Tie, fmt.Sprintf("stock chose %s and crossfill %s, which weigh the same", stock, ours)
		}
		if slices.Index(Verdicts, verdict) > slices.Index(Verdicts, worst) {
			worst, why = verdict, text
		}
	}
	return worst, why
}
