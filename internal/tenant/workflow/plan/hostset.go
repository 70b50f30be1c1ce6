package plan

import "math/bits"

// hostSet has a bit for each host. Sets that meet have the same length.
type hostSet []uint64

func newHostSet(hosts int) hostSet { return make(hostSet, (hosts+63)/64) }

func (s hostSet) add(host int) { s[host/64] |= 1 << (host % 64) }

func (s hostSet) has(host int) bool { return s[host/64]&(1<<(host%64)) != 0 }

func (s hostSet) addAll(other hostSet) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s hostSet) covers(other hostSet) bool {
	for i, word := range other {
		if word&^s[i] != 0 {
			return false
		}
	}
	return true
}

func (s hostSet) list() []int {
	var hosts []int
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			hosts = append(hosts, 64*i+bits.TrailingZeros64(word))
		}
	}
	return hosts
}
