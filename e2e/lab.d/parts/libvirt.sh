# shellcheck shell=bash
# Computes with nova's libvirt driver on QEMU, under software emulation, and an image for their guests.

# A copy of the lab's chroot, so that its packages change nothing in a plain lab.
LIBVIRT_ROOT=$BASE/libvirt/root
LIBVIRT_GUEST=$BASE/libvirt/guest
IN_LIBVIRT=(unshare --mount sh -ec "mount --bind '$STATE' '$LIBVIRT_ROOT$IN'; exec \"\$@\"" sh chroot "$LIBVIRT_ROOT" "${CHROOT[@]:2}")

install_libvirt() {
  [[ $SUITE == trixie && $(uname -m) == x86_64 ]] || die "libvirt needs SUITE=trixie on an x86-64 machine"
  trap 'stop install-libvirt' EXIT
  [[ -f $LIBVIRT_ROOT/done && -x $LIBVIRT_ROOT/usr/bin/prometheus-libvirt-exporter ]] || build_libvirt_root
  [[ -f $LIBVIRT_GUEST/done ]] || build_libvirt_guest
  trap - EXIT
}

libvirt_job() { # COMMAND...
  spawn install-libvirt env -u TMPDIR "$@"
  finish install-libvirt
}

build_libvirt_root() {
  say "installing libvirt and QEMU in $LIBVIRT_ROOT (2 GB)"
  rm -rf "${LIBVIRT_ROOT:?}"
  mkdir -p "$LIBVIRT_ROOT"
  libvirt_job bash -o pipefail -c "tar -C '$ROOT' -c --one-file-system --exclude='./srv/*' \
    --exclude=./var/cache/lab . | tar -C '$LIBVIRT_ROOT' -x --numeric-owner"
  libvirt_job chroot "$LIBVIRT_ROOT" sh -ec "apt-get update -q
    apt-get install -y -q --no-install-recommends libvirt-daemon libvirt-daemon-driver-qemu libvirt-daemon-log \
      libvirt-daemon-driver-secret libvirt-clients python3-libvirt qemu-system-x86 qemu-utils genisoimage e2fsprogs \
      prometheus-libvirt-exporter
    apt-get clean
    mkdir -p $IN
    touch /done"
}

build_libvirt_guest() {
  local tree=$LIBVIRT_ROOT/srv/guest
  say "building the guest image in $LIBVIRT_GUEST"
  rm -rf "${LIBVIRT_GUEST:?}" "${tree:?}"
  mkdir -p "$LIBVIRT_GUEST"
  # debootstrap's mounts end with the namespace, however it ends.
  libvirt_job unshare --mount debootstrap --variant=minbase "$SUITE" "$tree"
  cp "$ROOT/usr/sbin/policy-rc.d" "$tree/usr/sbin/"
  cp "$ROOT/etc/dpkg/dpkg.cfg.d/lab" "$tree/etc/dpkg/dpkg.cfg.d/"
  cp /etc/resolv.conf /etc/hosts "$tree/etc/"
  libvirt_job chroot "$tree" sh -e -c "$(<"$HERE/lab.d/parts/libvirt/guest.sh")"
  mv "$tree"/boot/vmlinuz-* "$LIBVIRT_GUEST/kernel"
  mv "$tree"/boot/initrd.img-* "$LIBVIRT_GUEST/initrd"
  libvirt_job chroot "$LIBVIRT_ROOT" sh -ec 'cd /srv
    mke2fs -q -F -t ext4 -E lazy_itable_init=0 -d guest guest.raw 1G
    qemu-img convert -c -O qcow2 -o compression_type=zstd guest.raw guest.qcow2
    rm -r guest guest.raw'
  mv "$LIBVIRT_ROOT/srv/guest.qcow2" "$LIBVIRT_GUEST/disk.qcow2"
  chmod a+r "$LIBVIRT_GUEST"/*
  touch "$LIBVIRT_GUEST/done"
}

# The computes share their guests' disks, as over NFS, so that a migration needs no SSH.
libvirt_conf() {
  cat <<END
[DEFAULT]
compute_driver = libvirt.LibvirtDriver
instances_path = $IN/instances
force_config_drive = true
force_raw_images = false
# On a first start nova gets no events from libvirt, so only this shows it a power-off.
sync_power_state_interval = 15
[libvirt]
virt_type = qemu
cpu_mode = none
live_migration_uri = qemu+unix:///system?socket=$IN/computes/%s/run/libvirt-sock
[nova_sys_admin]
helper_command = privsep-helper
END
}

# The chroot's /dev has no kvm, so QEMU cannot use it.
launch_libvirt_compute() { # NAME
  local folder=$IN/computes/$1
  mkdir -p "$STATE/instances"
  cp "$HERE/lab.d/parts/libvirt/host.sh" "$ROOT$folder/"
  spawn "$1" unshare --uts --pid --fork --kill-child "${IN_LIBVIRT[@]}" bash "$folder/host.sh" "$1" "$folder" "$IN/instances" \
    python3 -m lab_run lab_compute --config-file "$IN/nova.conf" --config-file "$folder/nova.conf"
}

libvirt_command() {
  require_libvirt
  local uri="qemu+unix:///system?socket=$IN/computes/${2:-}/run/libvirt-sock"
  case ${1:-} in
    guest) echo "$LIBVIRT_GUEST" ;;
    virsh) "${IN_LIBVIRT[@]}" virsh --connect "$uri" "${@:3}" ;;
    exporter) exec "${IN_LIBVIRT[@]}" prometheus-libvirt-exporter --libvirt.uri "$uri" --web.listen-address "${3:?}" ;;
    *) die "use 'libvirt guest' for the folder of the guest image, 'libvirt virsh COMPUTE ARG...' or 'libvirt exporter COMPUTE ADDRESS'" ;;
  esac
}

require_libvirt() { [[ -f $LIBVIRT_ROOT/done && -f $LIBVIRT_GUEST/done ]] || die "libvirt is not installed: run 'e2e/lab install-libvirt'"; }
