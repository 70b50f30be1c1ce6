# shellcheck shell=bash
# Heat and Ansible come from Debian, OpenTofu from conda-forge, and its provider from source.

prepare() {
  local tofu=$PWD/bin/opentofu
  e2e/lab install-heat
  e2e/lab install-ansible
  if [[ ! -x $tofu/bin/tofu ]]; then
    command -v micromamba >/dev/null || die "tools: OpenTofu comes from conda-forge: put micromamba on PATH"
    micromamba create --yes --quiet --prefix "$tofu" --override-channels --channel conda-forge opentofu=1.11
  fi
  GOBIN=$tofu/providers go install github.com/terraform-provider-openstack/terraform-provider-openstack/v3@v3.4.0
}

run() {
  e2e/lab up
  go_test tools
}
