# shellcheck shell=bash

prepare() { e2e/lab install-masakari; }

run() {
  e2e/lab up
  go_test masakari
}
