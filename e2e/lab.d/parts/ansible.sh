# shellcheck shell=bash
# Ansible, with the collection openstack.cloud. It runs in the chroot, which has the SDK that the collection needs.

install_ansible() { unpack ansible ansible; }
