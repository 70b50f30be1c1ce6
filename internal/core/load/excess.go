package load

// Excess has the steps in which a sum is above a line, and by how much. It is empty if there is none.
type Excess []overshoot

type overshoot struct {
	step  int
	vcpus float64
}

// Above returns the sum's excess over a line.
func (t *Sum) Above(line float64) (e Excess) {
	for step, sum := range &t.steps {
		if over := inVCPUs(sum) - line; over > 0 {
			e = append(e, overshoot{step, over})
		}
	}
	return e
}

// Hours is the time above the line, weighted by how far, in vCPU-hours.
// It leaves out one of the sum's series, unless that is nil.
func (e Excess) Hours(without *Series) (vcpus float64) {
	for _, o := range e {
		vcpus += max(0, o.vcpus-without.Counted(o.step))
	}
	return vcpus * Step.Hours()
}
