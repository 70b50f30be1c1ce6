# Counts the primes up to 400,000, in ten tasks:
#   crossfill workflow run examples/workflow-primes.yaml
# Change the flavor, image, network and NFS share to those of your cloud.
version: 1
name: primes
defaults:
  flavor: m1.small
  image: debian-13
  networks: [private]
  runtime: 5s
  user_data: |
    #!/bin/sh -e
    apt-get update -q
    apt-get install -qy nfs-common
    mkdir -p /mnt/shared && mount -t nfs files.example.org:/shared /mnt/shared
tasks:
  # A task may run twice, so each writes under a temporary name and then renames.
  - name: split
    command: |
      cd /mnt/shared
      for part in 1 2 3 4; do
        t=$(mktemp -p .); seq $((part * 100000 - 99999)) $((part * 100000)) >"$t"; mv "$t" numbers-$part
      done
  - name: factor-1
    parents: {split: 1MB}
    command: &factor |
      cd /mnt/shared; part=${CROSSFILL_TASK#*-}
      t=$(mktemp -p .); factor <numbers-$part >"$t"; mv "$t" factors-$part
  - {name: factor-2, parents: {split: 1MB}, command: *factor}
  - {name: factor-3, parents: {split: 1MB}, command: *factor}
  - {name: factor-4, parents: {split: 1MB}, command: *factor}
  - name: count-1
    parents: {factor-1: 2MB}
    command: &count |
      cd /mnt/shared; part=${CROSSFILL_TASK#*-}
      t=$(mktemp -p .); grep -c '^[0-9]*: [0-9]*$' factors-$part >"$t"; mv "$t" count-$part
  - {name: count-2, parents: {factor-2: 2MB}, command: *count}
  - {name: count-3, parents: {factor-3: 2MB}, command: *count}
  - {name: count-4, parents: {factor-4: 2MB}, command: *count}
  - name: total
    parents: [count-1, count-2, count-3, count-4]
    command: |
      cd /mnt/shared
      t=$(mktemp -p .); echo $(($(cat count-? | paste -sd+))) >"$t"; mv "$t" primes
