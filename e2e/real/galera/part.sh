# shellcheck shell=bash

prepare() { e2e/lab install-galera; }

run() {
  # kolla-ansible's nova.conf has these.
  local pool=$'connection_recycle_time = 10\nmax_pool_size = 1\nmax_retries = -1'
  CLUSTER=galera NOVA_EXTRA=$'[database]\n'$pool$'\n[api_database]\n'$pool e2e/lab up
  go_test galera
}
