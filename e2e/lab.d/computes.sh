# shellcheck shell=bash
# Each compute is a nova-compute process with a folder under computes/.

computes() {
  local folder
  for folder in "$STATE"/computes/*/; do [[ ! -d $folder ]] || basename "$folder"; done
}

define_compute() { # NAME [KEY=VALUE...]
  local name=${1:-} setting
  local vcpus=32 ram_mb=131072 disk_gb=2000 cpu_ratio=1.0 ram_ratio=1.0
  local cell=cell1 driver=nova.virt.fake.FakeDriver conf=/dev/null mapped=true
  [[ $name =~ ^[A-Za-z][A-Za-z0-9-]*$ ]] || die "a compute's name is a letter, then letters, digits and hyphens"
  ! (require_service "$name") 2>/dev/null || die "the name '$name' is taken"
  for setting in "${@:2}"; do
    case $setting in
      vcpus=* | ram_mb=* | disk_gb=* | cpu_ratio=* | ram_ratio=* | cell=cell[12] | driver=* | conf=* | mapped=true | mapped=false)
        local "$setting"
        ;;
      *) die "bad setting '$setting': see 'e2e/lab --help'" ;;
    esac
  done
  [[ -r $conf ]] || die "cannot read $conf"
  [[ $driver != libvirt ]] || require_libvirt

  local folder=$STATE/computes/$name
  mkdir -p "$folder"
  echo "$cell $mapped" >"$folder/cell"
  cat "$STATE/$cell.conf" - >"$folder/nova.conf" <<END
[DEFAULT]
host = $name
state_path = $IN/computes/$name
compute_driver = fake.LabDriver
cpu_allocation_ratio = $cpu_ratio
ram_allocation_ratio = $ram_ratio
reserved_host_memory_mb = 0
[lab]
driver = $driver
node_uuid = $(</proc/sys/kernel/random/uuid)
vcpus = $vcpus
memory_mb = $ram_mb
local_gb = $disk_gb
END
  if [[ $driver == libvirt ]]; then libvirt_conf >>"$folder/nova.conf"; fi
  cat "$conf" >>"$folder/nova.conf"
}

launch_compute() {
  # A real driver writes this file, and nova will not start a second time without it.
  sed -n 's/^node_uuid = //p' "$STATE/computes/$1/nova.conf" >"$STATE/computes/$1/compute_id"
  if [[ -d $HERE/driver ]]; then cp -r "$HERE/driver" "$STATE/"; fi
  if grep -qx 'driver = libvirt' "$STATE/computes/$1/nova.conf"; then
    launch_libvirt_compute "$1"
  else
    launch_nova "$1" lab_compute "computes/$1/nova.conf"
  fi
}

await_compute() {
  local cell mapped
  read -r cell mapped <"$STATE/computes/$1/cell"
  await "$1" serving "$1"
  await "$1" has_inventory "$1"
  if [[ $mapped == true ]]; then map_host "$1" "$cell"; fi
}

# What `nova-manage cell_v2 discover_hosts` writes, for one host and without its seconds of imports.
map_host() { # NAME CELL
  sql -e "insert ignore into nova_api.host_mappings (created_at, cell_id, host)
            select utc_timestamp(), id, '$1' from nova_api.cell_mappings where name = '$2';
          update nova_$2.compute_nodes set mapped = 1 where host = '$1' and deleted = 0"
}

has_inventory() {
  [[ $(sql -Ne "select 1 from placement.inventories i join placement.resource_providers p
                  on p.id = i.resource_provider_id where p.name = '$1'") ]]
}

add_compute() {
  define_compute "$@"
  start "$1"
}

remove_compute() {
  require_service "${1:-}"
  [[ -d $STATE/computes/$1 ]] || die "'$1' is not a compute"
  stop "$1"
  # nova's API deletes only a mapped host's service.
  local cell
  read -r cell _ <"$STATE/computes/$1/cell"
  map_host "$1" "$cell"
  admin forget "$1"
  rm -rf "$STATE/computes/$1"
}
