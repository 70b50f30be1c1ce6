# shellcheck shell=bash
# How each service starts, and how it shows that it is ready.

# A cluster takes the place of one of these.
BROKER_SERVICES=(epmd rabbitmq)
DATABASE_SERVICES=(mariadb)

# In an order in which they can start.
services() {
  echo "${BROKER_SERVICES[@]}" "${DATABASE_SERVICES[@]}" keystone placement glance neutron nova-api conductor conductor-cell2
  optional_services
  computes
}

require_service() {
  local name
  for name in $(services) scheduler; do [[ $name != "$1" ]] || return 0; done
  die "no service is named '$1': see 'e2e/lab status'"
}

launch() {
  local name
  for name; do
    ! running "$name" || continue
    # Readiness is read from the log, so that of an earlier run moves aside.
    if [[ -f $RUN/$name.log ]]; then cat "$RUN/$name.log" >>"$RUN/$name.earlier.log"; fi
    : >"$RUN/$name.log"
    case $name in
      epmd) listening 14369 2>/dev/null || spawn epmd epmd -address 127.0.0.1 -port 14369 ;;
      rabbitmq) launch_rabbitmq ;;
      mariadb) spawn mariadb mariadbd --defaults-file="$RUN/mariadb.cnf" ;;
      rabbitmq-epmd) spawn "$name" "$RABBITMQ4/bin/epmd" -address 127.0.0.1 -port "$RABBITMQ_EPMD_PORT" ;;
      rabbitmq-[123]) launch_rabbitmq_node "$name" ;;
      galera-[123]) launch_galera_node "$name" ;;
      check-galera-[123]) launch_galera_check "$name" ;;
      haproxy) spawn haproxy haproxy -db -f "$RUN/haproxy.cfg" ;;
      keystone) launch_wsgi keystone 15000 1 ;;
      placement) launch_wsgi placement 18778 2 ;;
      glance) launch_wsgi glance 19292 1 ;;
      neutron) launch_wsgi neutron 19696 1 ;;
      nova-api) launch_wsgi nova-api 18774 1 ;;
      conductor) launch_nova conductor nova.cmd.conductor cell1.conf ;;
      conductor-cell2) launch_nova conductor-cell2 nova.cmd.conductor cell2.conf ;;
      scheduler) launch_nova scheduler nova.cmd.scheduler scheduler.conf ;;
      cinder-api | cinder-scheduler | cinder-volume) spawn_optional "$name" ;;
      heat-api | heat-engine | masakari-api | masakari-engine) spawn_optional "$name" ;;
      *) launch_compute "$name" ;;
    esac
  done
}

await_services() {
  local name
  for name; do
    case $name in
      epmd) await epmd listening 14369 ;;
      rabbitmq) await rabbitmq listening 15673 ;;
      mariadb | haproxy) await "$name" sql -e 'select 1' ;;
      rabbitmq-epmd) await "$name" listening "$RABBITMQ_EPMD_PORT" ;;
      rabbitmq-[123]) await "$name" listening "1568${name##*-}" ;;
      galera-[123]) await "$name" galera_synced "$name" ;;
      check-galera-[123]) await "$name" answering "1332${name##*-}" ;;
      keystone) await keystone answering 15000 ;;
      placement) await placement answering 18778 ;;
      glance) await glance answering 19292 ;;
      neutron) await neutron answering 19696 ;;
      nova-api) await nova-api answering 18774 ;;
      conductor | conductor-cell2 | scheduler) await "$name" serving "$name" ;;
      cinder-api) await "$name" answering "$CINDER_PORT" ;;
      cinder-scheduler | cinder-volume | heat-engine | masakari-engine) await "$name" serving "$name" ;;
      heat-api) await "$name" answering "$HEAT_PORT" ;;
      masakari-api) await "$name" answering "$MASAKARI_PORT" ;;
      *) await_compute "$name" ;;
    esac
  done
}

serving() { grep -q 'lab: serving RPC' "$RUN/$1.log"; }

start() {
  launch "$@"
  await_services "$@"
}

start_named() { # SERVICE [CONF]
  require_service "${1:-}"
  if [[ $1 == scheduler ]]; then
    stop scheduler
    cat "${2:-/dev/null}" >"$STATE/scheduler.conf"
  fi
  start "$1"
}

revive() {
  local name
  for name in $(services); do running "$name" || start "$name"; done
}

# Erlang would start an epmd that outlives the lab; with ours on its port, it does not.
launch_rabbitmq() {
  await epmd listening 14369
  spawn rabbitmq env HOME="$RUN" ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=14369 \
    RABBITMQ_NODENAME=lab@localhost RABBITMQ_DIST_PORT=25673 RABBITMQ_CONFIG_FILE="$RUN/rabbitmq.conf" \
    RABBITMQ_MNESIA_BASE="$RUN/rabbitmq" RABBITMQ_LOG_BASE="$RUN" RABBITMQ_ENABLED_PLUGINS_FILE="$RUN/plugins" \
    /usr/lib/rabbitmq/bin/rabbitmq-server
}

launch_wsgi() { # NAME PORT PROCESSES
  spawn "$1" "${CHROOT[@]}" LAB_API="$1" OS_KEYSTONE_CONFIG_DIR="$IN" OS_PLACEMENT_CONFIG_DIR="$IN" \
    OS_GLANCE_CONFIG_DIR="$IN" OS_NOVA_CONFIG_DIR="$IN" OS_NEUTRON_CONFIG_DIR="$IN" OS_NEUTRON_CONFIG_FILES=neutron.conf \
    uwsgi --plugin python3 --http-socket "127.0.0.1:$2" --master --lazy-apps --need-app --processes "$3" \
    --enable-threads --listen 1024 --buffer-size 65535 --add-header 'Connection: close' --module lab_wsgi
}

launch_nova() { # NAME MODULE CONF
  spawn "$1" "${CHROOT[@]}" python3 -m lab_run "$2" --config-file "$IN/nova.conf" --config-file "$IN/$3"
}

admin() { inside python3 -m lab_admin "$@" >>"$RUN/admin.log" 2>&1 || failed admin "could not do '$*'"; }
nova_manage() { inside python3 -m lab_run nova.cmd.manage --config-file "$IN/nova.conf" "$@"; }
openstack() { inside sh -c ". $IN/openrc; exec openstack \"\$@\"" openstack "$@"; }
