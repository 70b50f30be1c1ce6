# shellcheck shell=bash
# Empty, migrated databases. Migrating is most of a first start, so the result is kept.

sql() {
  if running haproxy; then
    mariadb --no-defaults --host=127.0.0.1 --port=13306 --user=lab --password=lab "$@"
  else
    mariadb --no-defaults --socket="$RUN/db.sock" "$@"
  fi
}

# prepare_databases leaves MariaDB running on them.
prepare_databases() {
  local key kept
  key=$({ declare -f migrate; inside dpkg-query --show python3-{nova,placement,keystone,glance,neutron}; mariadbd --version; } | sha256sum)
  kept=$ROOT/var/cache/lab/${key:0:16}
  if [[ -d $kept ]]; then
    cp -a "$kept/db" "$RUN/"
    cp -a "$kept/fernet" "$STATE/"
  else
    say "migrating the databases (first start only)"
    migrate
    rm -rf "$ROOT/var/cache/lab"
    mkdir -p "$kept.part"
    cp -a "$RUN/db" "$STATE/fernet" "$kept.part/"
    mv "$kept.part" "$kept"
  fi
  start mariadb
  sql -e "update nova_api.cell_mappings set transport_url = '$(transport_url)' where name = 'cell1';
          update nova_api.cell_mappings set transport_url = '$(transport_url cell2)' where name = 'cell2'"
}

migrate() {
  local name
  spawn mariadb mariadb-install-db --defaults-file="$RUN/mariadb.cnf" --skip-test-db
  finish mariadb
  start mariadb
  for name in keystone placement glance neutron nova_api nova_cell0 nova_cell1 nova_cell2; do
    sql -e "create database $name character set utf8"
  done
  sql -e "create user lab@'127.0.0.1' identified by 'lab'; grant all on *.* to lab@'127.0.0.1'"

  local run="python3 -m lab_run"
  local keystone="$run keystone.cmd.manage --config-file $IN/keystone.conf"
  local nova="$run nova.cmd.manage --config-file $IN/nova.conf"
  spawn migrate-neutron "${CHROOT[@]}" sh -exc "
    $run neutron.db.migration.cli --config-file $IN/neutron.conf upgrade heads
    $run glance.cmd.manage --config-file $IN/glance-api.conf db_sync
    $run placement.cmd.manage --config-file $IN/placement.conf db sync"
  spawn migrate-keystone "${CHROOT[@]}" sh -exc "
    $keystone db_sync
    $keystone fernet_setup --keystone-user root --keystone-group root
    $keystone bootstrap --bootstrap-password lab --bootstrap-region-id RegionOne \
      --bootstrap-public-url $AUTH --bootstrap-internal-url $AUTH"
  spawn migrate-nova "${CHROOT[@]}" sh -exc "
    $nova api_db sync
    $nova cell_v2 map_cell0 --database_connection $DB/nova_cell0
    $nova cell_v2 create_cell --name cell1 --database_connection $DB/nova_cell1 --transport-url $(transport_url)
    $nova cell_v2 create_cell --name cell2 --database_connection $DB/nova_cell2 --transport-url $(transport_url cell2)
    $nova db sync
    $nova --config-file $IN/cell2.conf db sync --local_cell"
  for name in keystone nova neutron; do finish "migrate-$name"; done
  sql -e shutdown
  finish mariadb
}
