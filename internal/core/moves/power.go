package moves

import (
	"cmp"
	"slices"

	"nova-crossfill/internal/core/model"
)

// Reserve is what must stay switched on.
type Reserve struct {
	// Idle is a number of empty hosts, of each kind, for boots.
	Idle int
	// Spare is how many host failures the hosts that are on must be able to absorb.
	Spare int
}

// Switching names the idle hosts that are to go off, come on, and stay on.
type Switching struct {
	Off, On, Kept []string
	// Unmarked are not needed, but no aggregate of theirs has PowerKey.
	Unmarked []string
}

// PowerKey, with the value yes, marks an aggregate whose hosts may be switched off.
const PowerKey = "crossfill:power"

// Power plans which idle hosts to switch. off names those that are off, and may be switched on.
func (c *Cloud) Power(off []string, reserve Reserve) Switching {
	allOn := *c
	allOn.Hosts = slices.Clone(c.Hosts)
	isOff := make([]bool, len(c.Hosts))
	for i, h := range c.Hosts {
		if isOff[i] = slices.Contains(off, h.Name); isOff[i] {
			allOn.Hosts[i] = h.Enabled(c.Now)
		}
	}
	b := allOn.newBoard(evacuating)
	// Those that are on come first, so that nothing is switched for no gain.
	idle := b.roomiestFirst(b.where(func(host int) bool { return b.open(host) && !b.Hosts[host].InUse() }))
	slices.SortStableFunc(idle, func(x, y int) int { return cmp.Compare(count(isOff[x]), count(isOff[y])) })

	needed, ofKind := make([]bool, len(b.Hosts)), map[model.Kind]int{}
	kindOf := c.Outlook.Needs.Kinds()
	for _, host := range idle {
		kind := kindOf(b.Hosts[host])
		needed[host], ofKind[kind] = ofKind[kind] < reserve.Idle, ofKind[kind]+1
	}
	s := &spare{hosts: reserve.Spare, before: b, refuges: b.refuges(b.open), short: map[string]int{}}
	for s.hosts > 0 {
		wanting := s.wanting(b, b.refuges(func(host int) bool { return needed[host] || b.openAndInUse(host) }))
		if wanting == nil {
			break
		}
		g := b.guestOf(wanting)
		at := slices.IndexFunc(idle, func(host int) bool { return !needed[host] && b.admits(g, host) })
		if at < 0 {
			// Another of the lost servers may fit an idle host, and leave room for this one.
			if at = slices.IndexFunc(idle, func(host int) bool { return !needed[host] && b.settings[host].cell == b.settings[g.host].cell }); at < 0 {
				break
			}
		}
		needed[idle[at]] = true
	}

	var plan Switching
	for _, host := range slices.Sorted(slices.Values(idle)) {
		switch name := b.Hosts[host].Name; {
		case needed[host] && isOff[host]:
			plan.On = append(plan.On, name)
		case needed[host]:
			plan.Kept = append(plan.Kept, name)
		case !isOff[host]:
			plan.Off = append(plan.Off, name)
		}
	}
	return plan
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
