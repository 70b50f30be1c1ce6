package main

import (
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
