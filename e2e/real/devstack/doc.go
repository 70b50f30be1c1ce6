// Package devstack tests the plugin with DevStack's own code, under a real systemd. `make real` runs it.
package devstack
