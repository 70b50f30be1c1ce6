// Command policies measures the grid and DAG policies against their targets,
// and fails if one is missed. `make bench-policies DATA=folder` runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"nova-crossfill/internal/report"
)

// row is one target and what was measured for it.
type row struct {
	Work     string `json:"work"`
	Target   string `json:"target"`
	Measured string `json:"measured"`
	Met      bool   `json:"met"`
}

// benchmarks are given the folder of public data.
var benchmarks = []func(data string) ([]row, error){
	gridSweep,
	gridTrace,
	dagRandomSurvival,
	dagRealWorkflows,
	dagLargeWorkflows,
}

func main() {
	data := flag.String("data", "", "the `folder` that has grid/LCG.swf.gz and workflows/*.json")
	format := report.AsTable
	flag.Var(&format, "f", "print as table, json or csv")
	flag.Parse()
	if err := run(*data, format); err != nil {
		fmt.Fprintln(os.Stderr, "bench-policies:", err)
		os.Exit(1)
	}
}

func run(data string, format report.Format) error {
	if data == "" {
		return errors.New("name the folder that has grid/LCG.swf.gz and workflows/*.json: make bench-policies DATA=folder")
	}
	var rows []row
	for _, benchmark := range benchmarks {
		more, err := benchmark(data)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	table := report.Table{Header: []string{"work", "target", "measured", "met"}}
	missed := 0
	for _, r := range rows {
		verdict := "yes"
		if !r.Met {
			verdict = "NO"
			missed++
		}
		table.Add(r.Work, r.Target, r.Measured, verdict)
	}
	if err := format.Print(os.Stdout, table, rows); err != nil {
		return err
	}
	if missed > 0 {
		return fmt.Errorf("%d of %d targets missed", missed, len(rows))
	}
	return nil
}
