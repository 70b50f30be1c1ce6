package report

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Progress is a bar on a terminal. Anywhere else it prints nothing. Several
// goroutines may use one.
type Progress struct {
	bar *progressbar.ProgressBar
}

// IsTerminal reports whether a bar can be drawn on w.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// NewProgress starts a bar of total steps on w, which is usually stderr.
func NewProgress(w io.Writer, what string, total int) Progress {
	if !IsTerminal(w) || total <= 0 {
		return Progress{}
	}
	return Progress{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond))}
}

// Add counts finished steps.
func (p Progress) Add(steps int) {
	if p.bar != nil {
		_ = p.bar.Add(steps) // a bar that cannot be drawn is no reason to stop the work
	}
}

// Done takes the bar off the terminal.
func (p Progress) Done() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
