// Package masakari tests that Masakari leaves alone the hosts that crossfill takes down. `make real` runs it.
package masakari
