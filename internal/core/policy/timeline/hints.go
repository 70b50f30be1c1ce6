package timeline

import (
	"fmt"
	"strconv"
	"strings"

	"nova-crossfill/internal/core/model"
)

// RuntimeHint gives a job's run time in seconds at speed 1.
const RuntimeHint = "crossfill:runtime"

// assumedRuntime weighs a job that gives no run time against its transfers.
const assumedRuntime = 3600

// largest bounds seconds, megabytes, speeds and rates, so that no sum overflows.
const largest = 1e9

// Hints are a server's scheduler hints.
type Hints map[string][]string

// Text returns the one value of a hint, or "" if it is not given.
func (h Hints) Text(name string) (string, error) {
	values := h[name]
	if len(values) > 1 {
		return "", fmt.Errorf("hint %s: given %d times; give it once", name, len(values))
	}
	if len(values) == 0 {
		return "", nil
	}
	return strings.TrimSpace(values[0]), nil
}

// Amount returns the number of units in a hint, or fallback if it is not given.
func (h Hints) Amount(name, units string, fallback float64) (float64, error) {
	text, err := h.Text(name)
	if err != nil || text == "" {
		return fallback, err
	}
	return ParseAmount(name, text, units)
}

// ParseAmount reads a number of units that is part or all of the named hint.
func ParseAmount(name, text, units string) (float64, error) {
	amount, ok := number(text)
	if !ok {
		return 0, fmt.Errorf("hint %s: %.40q is not a number of %s from 0 to %.0f", name, text, units, largest)
	}
	return amount, nil
}

func number(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && value >= 0 && value <= largest
}

// Job is what a server asks of a host's cores.
type Job struct {
	// Work is the run time in seconds at speed 1.
	Work  float64
	VCPUs int64
	// Guessed is set when the server gave no run time.
	Guessed bool
}

// ReadJob reads the job of a server with those hints and that size.
func ReadJob(hints Hints, demand model.Resources) (Job, error) {
	work, err := hints.Amount(RuntimeHint, "seconds", -1)
	job := Job{Work: work, VCPUs: demand.Of(model.VCPU)}
	if work < 0 {
		job.Work, job.Guessed = assumedRuntime, true
	}
	return job, err
}
