package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/report"
)

// formatFlag gives a command its -f flag. Print on the result writes in the chosen format.
func formatFlag(cmd *cobra.Command) *report.Format {
	format := report.AsTable
	cmd.Flags().VarP(&format, "format", "f", "print as table, json or csv")
	return &format
}

// chartFiles is where a command writes its page and its main chart.
type chartFiles struct {
	html, svg string
}

// chartFlags gives a command its --html and --svg flags.
func chartFlags(cmd *cobra.Command) *chartFiles {
	var files chartFiles
	cmd.Flags().StringVar(&files.html, "html", "", "also write a self-contained page with charts to this `file`")
	cmd.Flags().StringVar(&files.svg, "svg", "", "also write the main chart to this `file`")
	return &files
}

// spare fails if save would write over one of the command's inputs, under any of its names.
func (f *chartFiles) spare(inputs ...string) error {
	for _, input := range inputs {
		switch {
		case sameFile(f.html, input):
			return fmt.Errorf("--html would write over the input %s: give another name, such as report.html", input)
		case sameFile(f.svg, input):
			return fmt.Errorf("--svg would write over the input %s: give another name, such as chart.svg", input)
		}
	}
	return nil
}

// sameFile is false for a terminal or a pipe, which a write does not destroy.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// save writes the files that were asked for.
func (f *chartFiles) save(page *report.Page, chart report.Chart) error {
	if f.html != "" {
		if err := page.Save(f.html); err != nil {
			return err
		}
	}
	if f.svg != "" {
		return report.SaveSVG(f.svg, chart)
	}
	return nil
}
