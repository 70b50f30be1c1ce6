package candidates

// A step is one provider tried for one request group. Eight devices of sixteen take 40,000 to rule out.
const (
	stepsPerHost    = 200_000
	stepsPerRequest = 5_000_000
	// Once a request's steps are spent, a host still gets enough for a search that seldom turns back.
	stepsAtLeast = 500
	// stepsPerFilter is what it costs to show a candidate to the filters.
	stepsPerFilter = 20
)

// work bounds a search, whose size a tenant's ports and devices can make factorial.
type work struct{ spent, limit int }

func (w *work) startHost() {
	w.limit = w.spent + max(stepsAtLeast, min(stepsPerHost, stepsPerRequest-w.spent))
}

// spend reports false once the host's steps are used up.
func (w *work) spend(steps int) bool {
	w.spent += steps
	return !w.exhausted()
}

func (w *work) exhausted() bool { return w.spent > w.limit }
