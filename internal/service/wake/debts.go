package wake

import (
	"maps"
	"time"
)

const (
	// A project may owe for a tenth of the hosts, or for leastCredit, and a debt lapses after debtLife.
	leastCredit = 2
	debtLife    = time.Hour
)

// debts has, for each project, the hosts that were woken for it and have not had a server of it, with the time.
type debts map[string]map[string]time.Time

// allow records the debt if the project may have it. One with none may have any, since its quota bounds one request.
func (d debts) allow(project string, hosts []string, fleet int) bool {
	for name, owed := range d {
		maps.DeleteFunc(owed, func(_ string, since time.Time) bool { return time.Since(since) > debtLife })
		if len(owed) == 0 {
			delete(d, name)
		}
	}
	if len(hosts) == 0 {
		return true
	}
	if owed := len(d[project]); owed > 0 && owed+len(hosts) > max(leastCredit, fleet/10) {
		return false
	}
	if d[project] == nil {
		d[project] = map[string]time.Time{}
	}
	for _, host := range hosts {
		d[project][host] = time.Now()
	}
	return true
}

// settle notes that the hosts were not woken in vain, whoever has used them.
func (d debts) settle(hosts []string) {
	for _, owed := range d {
		for _, host := range hosts {
			delete(owed, host)
		}
	}
}
