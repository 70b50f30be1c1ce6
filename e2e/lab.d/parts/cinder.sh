# shellcheck shell=bash
# Cinder's API, scheduler and volume service, on a back end that stores nothing.

CINDER_PORT=18776

install_cinder() { unpack cinder python3-cinder cinder-common cinder-api; }

cinder_command() { optional_command cinder "$@"; }

add_cinder() {
  cp "$STATE/nova.conf" "$STATE/optional/cinder/plain-nova.conf"
  configure_optional cinder cinder-api cinder-scheduler cinder-volume <<END
[DEFAULT]
osapi_volume_listen = 127.0.0.1
osapi_volume_listen_port = $CINDER_PORT
osapi_volume_workers = 1
api_paste_config = $IN/optional/cinder/api-paste.ini
glance_catalog_info = image:image:publicURL
enabled_backends = lab
# The scheduler may start too late for the back end's first report.
periodic_interval = 3
periodic_fuzzy_delay = 0
backend_stats_polling_interval = 3
[lab]
volume_driver = lab_volumes.StoreNothing
[nova]
$CREDENTIALS
END
  # Cinder lets only a service remove the attachment of a server's volume.
  cat >>"$STATE/nova.conf" <<END
[cinder]
$CREDENTIALS
[service_user]
send_service_user_token = true
$CREDENTIALS
END
  admin list volumev3 "http://127.0.0.1:$CINDER_PORT/v3/%(project_id)s"
  launch cinder-api cinder-scheduler cinder-volume
  restart_nova
  await_services cinder-api cinder-scheduler cinder-volume
}

remove_cinder() {
  cp "$STATE/optional/cinder/plain-nova.conf" "$STATE/nova.conf"
  remove_optional cinder volumev3
  restart_nova
}

# restart_nova restarts the services that call Cinder.
restart_nova() {
  local name names
  mapfile -t names < <(computes)
  for name in nova-api "${names[@]}"; do stop "$name"; done
  start nova-api "${names[@]}"
}
