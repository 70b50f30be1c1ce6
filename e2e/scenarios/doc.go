// Package scenarios tests, in the lab, the cases in which the stock scheduler
// hurts: races, faults, unusual providers, and the operator's commands.
package scenarios
