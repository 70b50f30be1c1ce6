# shellcheck shell=sh
# Runs in a minimal Debian, and makes it a cloud image that has no network and no boot loader.

# The initramfs is for the guest's disk, not for this machine's.
mkdir -p /etc/tiny-initramfs
printf '%s\n' AUTO_MODULES=no MICROCODE=no INCLUDE_MODULES=virtio_blk >/etc/tiny-initramfs/tiny-initramfs.conf

apt-get update -q
apt-get install -y -q --no-install-recommends -o Dpkg::Options::=--force-confold \
  linux-image-cloud-amd64 tiny-initramfs systemd-sysv udev cloud-init e2fsprogs xz-utils

cat >/etc/cloud/cloud.cfg.d/90_lab.cfg <<END
datasource_list: [ConfigDrive]
network: {config: disabled}
# Each takes long under emulation, and no test needs it.
locale: false
resize_rootfs: false
growpart: {mode: "off"}
ssh_genkeytypes: []
END
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab
echo '127.0.0.1 localhost' >/etc/hosts
: >/etc/resolv.conf
: >/etc/machine-id

# What a guest can do without, since each process costs it a second.
systemctl mask timers.target e2scrub_reap.service getty@tty1.service getty-static.service ldconfig.service modprobe@.service \
  systemd-binfmt.service systemd-hwdb-update.service systemd-journal-catalog-update.service systemd-sysusers.service
find /usr/lib/systemd/system-generators -type f ! -name 'cloud-init-*' ! -name '*-getty-*' -delete

apt-get clean
rm -rf /var/lib/apt/lists/* /usr/share/doc /usr/share/locale /usr/share/man /usr/sbin/policy-rc.d
