package main

import (
	"cmp"
	"runtime/debug"
)

// The linker sets these for a packaged build.
var release, commit string

func version() string {
	number, revision := release, commit
	if build, ok := debug.ReadBuildInfo(); ok {
		number = cmp.Or(number, build.Main.Version)
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			}
		}
	}
	return number + ", commit " + cmp.Or(revision, "unknown")
}
