# shellcheck shell=bash
# OpenStack's own test suite, which only `make tempest` needs.

install_tempest() {
  [[ ! -x $ROOT/usr/bin/tempest ]] || return 0
  chroot "$ROOT" env -u TMPDIR DEBIAN_FRONTEND=noninteractive sh -ec \
    'apt-get update -q; apt-get install -y -q --no-install-recommends tempest' >>"$RUN/install.log" 2>&1 || failed install "failed"
}

tempest_command() { # CONF ARG...: the arguments are those of `tempest run`
  require_up
  rm -rf "$STATE/tempest"
  mkdir "$STATE/tempest"
  cp "$1" "$STATE/tempest/tempest.conf"
  inside env --chdir "$IN/tempest" tempest run --config-file "$IN/tempest/tempest.conf" "${@:2}"
}
