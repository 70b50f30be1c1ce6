package scheduler

import (
	"fmt"
	"slices"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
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

// judge returns the worst verdict on the hosts that stock chose.
func (t *task) judge(in decide.Input, chosen []string) (worst Verdict, why string) {
	judgements, err := t.rules.Pipeline.Judge(in, chosen)
	if err != nil {
		return Rejected, "stock placed a request that crossfill refuses: " + err.Error()
	}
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

// asBeforeClaims gives the chosen hosts the traits and the stock that have just been read, less the request's own claims.
func (t *task) asBeforeClaims(hosts []*model.Host, chosen []string) []*model.Host {
	hosts = slices.Clone(hosts)
	for i, old := range hosts {
		if !slices.Contains(chosen, old.UUID) {
			continue
		}
		fresh := t.fleet.Host(old.UUID)
		if fresh == nil {
			continue
		}
		h := *old
		h.Traits, h.Stock = fresh.Traits, fresh.Stock
		for _, uuid := range chosen {
			if uuid == h.UUID {
				h.Used = h.Used.Minus(t.req.Query.Unsuffixed().Resources)
			}
		}
		hosts[i] = &h
	}
	return hosts
}
