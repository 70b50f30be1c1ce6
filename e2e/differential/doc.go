// Package differential compares crossfill under policy = nova with nova's own
// scheduler code, on seeded random cases. Its test has the build tag "lab", and
// needs the lab installed but not running: see docs/compatibility.md.
package differential
