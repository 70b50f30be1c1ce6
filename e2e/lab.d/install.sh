# shellcheck shell=bash
# RabbitMQ and MariaDB go on the machine, and OpenStack in a chroot of the chosen Debian release.

install() {
  export DEBIAN_FRONTEND=noninteractive
  make_folders
  install_on_machine
  [[ -f $ROOT/usr/share/lab/done ]] || install_chroot
}

make_folders() {
  mkdir -p "$BASE"
  # Root runs what is in this folder, and by default anyone could have made it first.
  [[ -O $BASE && ! -L $BASE ]] || die "$BASE is a link or is not root's: remove it, or set LAB_BASE"
  mkdir -p "$RUN"
}

install_on_machine() {
  local program missing=''
  for program in /usr/lib/rabbitmq/bin/rabbitmq-server mariadbd mariadb mariadb-install-db debootstrap curl; do
    command -v "$program" >/dev/null || missing+=" $program"
  done
  [[ $missing ]] || return 0
  command -v apt-get >/dev/null || die "install these, then try again:$missing"
  say "installing RabbitMQ, MariaDB and debootstrap"
  "$HERE/../.ci/apt-install" rabbitmq-server mariadb-server debootstrap curl >>"$RUN/install.log" 2>&1 ||
    failed install "failed"
}

install_chroot() {
  trap 'stop install; umount "$ROOT/proc" "$ROOT/sys" 2>/dev/null || true' EXIT
  rm -rf --one-file-system "${ROOT:?}" # half an install cannot be trusted
  say "installing a minimal Debian $SUITE in $ROOT"
  spawn install debootstrap --variant=minbase "$SUITE" "$ROOT"
  finish install

  say "installing OpenStack there (1.6 GB)"
  printf '#!/bin/sh\nexit 101\n' >"$ROOT/usr/sbin/policy-rc.d"
  chmod +x "$ROOT/usr/sbin/policy-rc.d"
  echo force-unsafe-io >"$ROOT/etc/dpkg/dpkg.cfg.d/lab"
  cp /etc/resolv.conf /etc/hosts "$ROOT/etc/"
  # The service packages would configure and start things; only their paste files are wanted, and the schema check of cloud-init.
  spawn install chroot "$ROOT" env -u TMPDIR sh -ec 'apt-get update -q
    apt-get install -y -q --no-install-recommends python3-nova python3-placement python3-keystone \
      python3-glance python3-neutron python3-pymysql python3-openstackclient python3-osc-placement \
      uwsgi-core uwsgi-plugin-python3 netbase tzdata
    apt-get clean
    mkdir -p /usr/share/lab && cd /usr/share/lab
    apt-get download -q nova-common glance-common neutron-common cloud-init python3-configobj
    find . -name "*.deb" -exec dpkg -x {} unpacked ";"
    touch done'
  finish install
  trap - EXIT
}
