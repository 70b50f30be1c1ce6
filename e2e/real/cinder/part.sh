# shellcheck shell=bash

prepare() { e2e/lab install-cinder; }

run() {
  e2e/lab up
  go_test cinder
}
