package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"nova-crossfill/internal/study/gridsim"
	"nova-crossfill/internal/study/swf"
)

// gridSweep reports, for each claim, the utilisation and origins at which it is closest.
func gridSweep(string) ([]row, error) {
	var paper, live float64
	for _, even := range []bool{false, true} {
		e := gridsim.Generated()
		e.EvenOrigins = even
		findings, err := e.Run(func() {})
		if err != nil {
			return nil, err
		}
		for rows := range slices.Chunk(findings.Rows, len(e.Policies)) {
			mean := func(p gridsim.Policy) float64 {
				return rows[slices.IndexFunc(rows, func(r gridsim.Row) bool { return r.Policy == p.Name })].Mean
			}
			naive := min(mean(gridsim.Local), mean(gridsim.Random))
			paper = max(paper, mean(gridsim.Paper)/naive)
			live = max(live, mean(gridsim.Live)/min(naive, mean(gridsim.BestNeighbour), mean(gridsim.Paper)))
		}
	}
	const work, measured = "Grid, utilisation 0.3 to 0.9", "at worst %.2f of the best one's mean response"
	return []row{
		{work, "paper beats local and random", fmt.Sprintf(measured, paper), paper < 1},
		{work, "live beats all four", fmt.Sprintf(measured, live), live < 1},
	}, nil
}

// gridTrace times each policy from opening the file to the finished figures.
func gridTrace(data string) ([]row, error) {
	const limit = 10 * time.Second
	var rows []row
	for _, policy := range gridsim.Policies {
		start := time.Now()
		trace, err := swf.Load(filepath.Join(data, "grid", "LCG.swf.gz"))
		if err != nil {
			return nil, err
		}
		e := gridsim.Replay(trace)
		e.Policies = []gridsim.Policy{policy}
		findings, err := e.Run(func() {})
		if err != nil {
			return nil, err
		}
		took := time.Since(start)
		work := fmt.Sprintf("LCG trace, %d jobs, %s", findings.Jobs, policy.Name)
		rows = append(rows, row{work, limit.String(), took.Round(10 * time.Millisecond).String(), took <= limit})
	}
	return rows, nil
}
