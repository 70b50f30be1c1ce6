package mover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"

	"github.com/google/shlex"
)

// Action is the operator's work on one host.
type Action func(ctx context.Context, host string) error

// Command returns an action that runs a program with the host's name as its last argument.
// The line is split into words as a shell would split it, but no shell runs, and nothing is expanded.
func Command(line string, output io.Writer) (Action, error) {
	words, err := shlex.Split(line)
	if err == nil && len(words) == 0 {
		err = errors.New("it is empty")
	}
	if err == nil {
		_, err = exec.LookPath(words[0])
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, host string) error {
		cmd := exec.CommandContext(ctx, words[0], append(slices.Clone(words[1:]), host)...)
		cmd.Stdout, cmd.Stderr = output, output
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s %s: %w", words[0], host, err)
		}
		return nil
	}, nil
}

// onEach does the work on all of the hosts at once, and returns its error for each.
func onEach(ctx context.Context, hosts []string, work Action) []error {
	errs := make([]error, len(hosts))
	var all sync.WaitGroup
	for i, host := range hosts {
		all.Go(func() { errs[i] = work(ctx, host) })
	}
	all.Wait()
	return errs
}

// thenUp waits, after the work, for the host to be up.
func (m *Mover) thenUp(work Action) Action {
	return func(ctx context.Context, host string) error {
		if err := work(ctx, host); err != nil {
			return err
		}
		return m.awaitHeartbeat(ctx, host)
	}
}
