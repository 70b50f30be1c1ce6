package run

import (
	"regexp"
	"strconv"
	"strings"

	"nova-crossfill/internal/report"
)

// console is what a task has told through its server's console log.
type console struct {
	started, ended bool
	status         int
	output         string
}

var exitLine = regexp.MustCompile(`^exit=(\d{1,3})\.`)

// readConsole finds guest.sh's lines among those of the kernel and cloud-init, which also puts a prefix before them.
// Of repeated reports it takes the last whole one, since the log may begin or end within a report.
func readConsole(log string) console {
	var c console
	var output strings.Builder
	for line := range strings.Lines(log) {
		_, message, _ := strings.Cut(line, "crossfill-task:")
		if text, ok := strings.CutPrefix(message, "|"); ok {
			output.WriteString(text)
		} else if exit := exitLine.FindStringSubmatch(message); exit != nil {
			c.ended = true
			c.status, _ = strconv.Atoi(exit[1])
			c.output = strings.TrimRight(report.Printable(output.String()), "\n")
			output.Reset()
		} else if strings.HasPrefix(message, "started.") {
			c.started = true
		}
	}
	return c
}
