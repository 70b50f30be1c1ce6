# shellcheck shell=bash
# The .deb, its unit and crossfill-swap, in the lab's container.

prepare() {
  e2e/lab install-systemd
  make package ARCHES="$(go env GOARCH)"
}

run() {
  e2e/lab up
  go_test systemd
}
