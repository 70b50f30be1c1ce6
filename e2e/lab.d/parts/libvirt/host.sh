# shellcheck shell=bash
# The first process of a libvirt compute, in the chroot and in namespaces of its own. Its mounts and guests end with it.
# Arguments: the compute's name, its folder, the folder that it shares with the others, and the command of nova-compute.
set -euo pipefail
name=$1 folder=$2 instances=$3

hostname "$name"
mount -t proc proc /proc
mount -t sysfs -o ro sysfs /sys
mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
mount --bind /dev/pts/ptmx /dev/ptmx
for path in /run /tmp /dev/shm; do mount -t tmpfs tmpfs "$path"; done
for path in /etc/libvirt /var/lib/libvirt /var/log/libvirt; do
  mkdir -p "$folder/root$path"
  mount --bind "$folder/root$path" "$path"
done
echo "127.0.0.1 localhost $name" >"$folder/root/etc/hosts"
mount --bind "$folder/root/etc/hosts" /etc/hosts

# libvirt moves a guest only to a host with another UUID, and to an address other than 127.0.0.1.
cat >/etc/libvirt/libvirtd.conf <<END
host_uuid = "$(<"$folder/compute_id")"
auth_unix_rw = "none"
END
cat >/etc/libvirt/qemu.conf <<END
user = "root"
group = "root"
cgroup_controllers = []
namespaces = []
security_driver = "none"
shared_filesystems = ["$instances"]
migration_host = "127.0.0.2"
migration_address = "127.0.0.2"
END
# The other computes find this one's socket in its folder.
rm -rf "$folder/run"
mkdir "$folder/run" /run/libvirt
mount --bind "$folder/run" /run/libvirt

virtlogd --daemon
libvirtd --daemon
# Not exec: the first process has to reap the guests.
"${@:4}" &
wait $!
