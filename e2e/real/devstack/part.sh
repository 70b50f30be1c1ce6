# shellcheck shell=bash
# The plugin under DevStack's own code, in the lab's container.

prepare() {
  [[ -f ${DEVSTACK_DIR:-}/stack.sh ]] || die "set DEVSTACK_DIR to a checkout of DevStack; it is only read"
  e2e/lab install-systemd
}

run() {
  e2e/lab up
  DEVSTACK_DIR=$(realpath "$DEVSTACK_DIR") go_test devstack
}
