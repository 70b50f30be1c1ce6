package main

import (
	"errors"
	"fmt"
	"io"

	"nova-crossfill/internal/report"
)

// exit ends the program with a code of its own. With no cause, the command's output has said it all.
type exit struct {
	code  int
	cause error
}

func (e *exit) Error() string { return fmt.Sprint(e.cause) }

// finish reports a command's error and returns the program's exit code.
func finish(stderr io.Writer, err error) int {
	code := 0
	if e, own := errors.AsType[*exit](err); own {
		code, err = e.code, e.cause
	} else if err != nil {
		code = 1
	}
	if err != nil {
		fmt.Fprintln(stderr, "crossfill:", report.Printable(err.Error()))
	}
	return code
}
