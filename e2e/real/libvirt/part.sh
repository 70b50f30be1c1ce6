# shellcheck shell=bash
# nova's libvirt driver on QEMU, with real guests.

prepare() {
  make prometheus
  e2e/lab install-libvirt
}

run() {
  e2e/lab up
  go_test libvirt
}
