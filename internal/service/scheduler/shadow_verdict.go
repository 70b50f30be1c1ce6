package scheduler

import (
	"errors"
	"fmt"
	"slices"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/site"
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
	if _, failed := errors.AsType[*site.Failure](err); failed {
		return Rejected, "stock placed a request that would fail under crossfill: " + err.Error()
	} else if err != nil {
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

// beforeClaims gives the chosen hosts and the pools their providers as they have just been read, less the request's own claims.
func beforeClaims(old, fresh model.State, claims []stockClaim) model.State {
	for _, c := range claims {
		fresh.Pools = fresh.Pools.Without(c.server)
	}
	hosts := slices.Clone(old.Hosts)
	for _, h := range fresh.Hosts {
		chosen := false
		for _, c := range claims {
			if c.host == h.UUID {
				h, chosen = h.Without(c.server), true
			}
		}
		if !chosen {
			continue
		}
		if at := slices.IndexFunc(hosts, func(other *model.Host) bool { return other.UUID == h.UUID }); at >= 0 {
			hosts[at] = new(*hosts[at])
			hosts[at].Inventory, hosts[at].Traits, hosts[at].MemberOf, hosts[at].Tree = h.Inventory, h.Traits, h.MemberOf, h.Tree
		}
	}
	return model.State{Hosts: hosts, Pools: fresh.Pools, Outlook: old.Outlook}
}
