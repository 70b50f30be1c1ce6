# shellcheck shell=bash
# Newer nova in the differential test; and the lab's nova under unified limits, and on a database that is full.
# NOVA_DIRS has a PYTHONPATH for each nova, and spaces between them: see docs/compatibility.md.

prepare() {
  local entries entry folders folder found
  read -ra entries <<<"${NOVA_DIRS:-}"
  ((${#entries[@]})) || die "nova: set NOVA_DIRS to the folders of each newer nova; see docs/compatibility.md"
  for entry in "${entries[@]}"; do
    IFS=: read -ra folders <<<"$entry"
    found=false
    for folder in "${folders[@]}"; do
      [[ -d $folder ]] || die "nova: NOVA_DIRS names '$folder', which is not a folder"
      if [[ -f $folder/nova/scheduler/manager.py ]]; then found=true; fi
    done
    $found || die "nova: no folder of '$entry' in NOVA_DIRS has nova/scheduler/manager.py"
  done
  e2e/lab install
}

# differential ENTRY copies the folders into the lab's chroot, which has the rest of nova's libraries.
differential() (
  local root=${LAB_BASE:-/var/tmp/openstack-lab}/${SUITE:-trixie} folders i path=''
  copy=$(mktemp -d "$root/tmp/nova.XXXXXX")
  trap 'rm -rf "$copy"' EXIT
  IFS=: read -ra folders <<<"$1"
  for i in "${!folders[@]}"; do
    mkdir "$copy/$i"
    tar -C "${folders[i]}" -c --exclude-vcs --exclude .tox --exclude ./nova/tests . | tar -C "$copy/$i" -x
    path+=${path:+:}${copy#"$root"}/$i
  done
  go test -tags lab -count 1 -timeout 90m -v ./e2e/differential -cases 1000 -other-nova -pythonpath "$path" 2>&1 |
    awk -v entry="$1" '{ text = text "\n" $0 } END { print "The differential test on " entry text }'
)

run() {
  local entries entry jobs=() job status=0
  read -ra entries <<<"$NOVA_DIRS"
  # These need no running lab, so they go on beside it.
  for entry in "${entries[@]}"; do
    differential "$entry" &
    jobs+=($!)
  done
  e2e/lab up && go_test nova || status=1
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  return $status
}
