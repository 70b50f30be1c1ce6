// Package e2e tests crossfill against a real OpenStack. Its tests have the build tag "lab": see docs/lab.md.
package e2e
