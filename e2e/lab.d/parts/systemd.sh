# shellcheck shell=bash
# A container with a systemd of its own, and Debian's nova-scheduler package. It forgets everything when it stops.
#
#   e2e/lab systemd start | stop | run COMMAND...

CONTAINER=$BASE/container

install_systemd() {
  local image=$CONTAINER/image
  [[ ! -f $CONTAINER/done ]] || return 0
  trap 'stop install-systemd; umount "$CONTAINER"/image/{proc,sys} 2>/dev/null || true' EXIT
  rm -rf --one-file-system "${CONTAINER:?}"
  say "installing Debian trixie with systemd and nova-scheduler in $image"
  spawn install-systemd debootstrap --variant=minbase trixie "$image"
  finish install-systemd
  printf '#!/bin/sh\nexit 101\n' >"$image/usr/sbin/policy-rc.d"
  chmod +x "$image/usr/sbin/policy-rc.d"
  echo force-unsafe-io >"$image/etc/dpkg/dpkg.cfg.d/lab"
  cp /etc/resolv.conf /etc/hosts "$image/etc/"
  # The second line is what stack.sh has installed by the time it runs a plugin.
  spawn install-systemd chroot "$image" env -u TMPDIR sh -ec 'apt-get update -q
    apt-get install -y -q --no-install-recommends systemd-sysv systemd-container dbus socat nova-scheduler \
      sudo git lsb-release iproute2 procps gawk curl python3-pymysql python3-systemd
    apt-get clean
    rm /usr/sbin/policy-rc.d'
  finish install-systemd
  echo controller >"$image/etc/hostname"
  echo 127.0.0.1 localhost controller >"$image/etc/hosts"
  touch "$CONTAINER/done"
  trap - EXIT
}

systemd_command() {
  case ${1:-} in
    start) start_container ;;
    stop) systemd_down ;;
    run) in_container "${@:2}" ;;
    *) die "systemd takes start, stop or run COMMAND..." ;;
  esac
}

# All of the container is in this cgroup, since its services leave the process group that stop would kill.
container_cgroup() {
  local top
  top=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) && echo "$top/${BASE##*/}"
}

start_container() {
  local cgroup
  [[ -f $CONTAINER/done ]] || die "systemd is not installed: run 'e2e/lab install-systemd'"
  cgroup=$(container_cgroup) || die "systemd needs cgroup v2, which this machine has not mounted"
  systemd_down
  trap systemd_down EXIT
  mkdir -p "$RUN"
  mkdir "$cgroup" || die "systemd needs a cgroup of its own"
  spawn systemd unshare --mount "$HERE/lab.d/parts/systemd-boot" "$CONTAINER/image" "$cgroup"
  await systemd in_container systemctl is-active sysinit.target
  trap - EXIT
}

in_container() {
  local pid init
  running systemd || die "the container is not running: run 'e2e/lab systemd start'"
  read -r pid _ <"$RUN/systemd.pid"
  init=$(pgrep --parent "$pid" --exact systemd) &&
    nsenter --target "$init" --all env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 "$@"
}

systemd_down() {
  local cgroup
  stop systemd
  cgroup=$(container_cgroup) && [[ -d $cgroup ]] || return 0
  echo 1 >"$cgroup/cgroup.kill"
  until grep -q 'populated 0' "$cgroup/cgroup.events"; do sleep 0.05; done
  find "$cgroup" -depth -type d -delete
}
