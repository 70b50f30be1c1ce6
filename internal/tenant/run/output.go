package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// outputFolder holds the last lines of each copy. They may hold secrets, so they stay out of the run file.
func outputFolder(runFile string) string { return runFile + ".output" }

func (j *journal) makeOutputFolder() error {
	if err := os.MkdirAll(outputFolder(j.path), 0o700); err != nil {
		return fmt.Errorf("making the folder for the tasks' output: %w", err)
	}
	return nil
}

// outputPath cleans the server's name, since that may come from a run file.
func (j *journal) outputPath(c *Copy) string {
	return filepath.Join(outputFolder(j.path), notInHostname.ReplaceAllString(c.Name, "-")+".log")
}

func (j *journal) saveOutput(c *Copy, output string) error {
	if output != "" {
		output += "\n"
	}
	if err := j.makeOutputFolder(); err != nil { // The tenant may have cleared it away.
		return err
	}
	return maybe.WriteFile(j.outputPath(c), []byte(output), 0o600)
}

// savedOutput returns the path of the copy's output, or "" if there is none.
func (j *journal) savedOutput(c *Copy) string {
	if c == nil {
		return ""
	}
	path := j.outputPath(c)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}
