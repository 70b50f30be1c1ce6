# shellcheck shell=bash
# The services' config files.

DB=mysql+pymysql://lab:lab@127.0.0.1:13306
BROKERS=127.0.0.1:15673
AUTH=http://127.0.0.1:15000/v3
CREDENTIALS="auth_type = password
auth_url = $AUTH
username = admin
password = lab
project_name = admin
user_domain_name = Default
project_domain_name = Default"

transport_url() { echo "rabbit://guest:guest@${BROKERS//,/,guest:guest@}/${1:-}"; } # [VIRTUAL_HOST]

configure() {
  local service
  for service in nova glance neutron; do
    cp "$(find "$ROOT/usr/share/lab/unpacked" -path "*/unpacked/*$service*" -name '*api-paste.ini' -print -quit)" \
      "$STATE/$service-api-paste.ini"
  done
  mv "$STATE/nova-api-paste.ini" "$STATE/api-paste.ini" # nova-api insists on this name, and Zed's Glance on its own
  cp -r "$HERE/lab.d/python" "$STATE/"
  for service in tls rabbitmq mariadb keystone placement glance neutron nova clients; do "configure_$service"; done
}

# A throwaway authority signs for the name localhost, and for the broker's user.
configure_tls() {
  local name tls=$STATE/tls
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365)
  mkdir -p "$tls"
  "${new[@]}" -subj /CN=lab -keyout "$tls/ca.key" -out "$tls/ca.pem"
  for name in localhost guest; do
    "${new[@]}" -subj "/CN=$name" -addext "subjectAltName=DNS:$name" -addext basicConstraints=CA:false \
      -CA "$tls/ca.pem" -CAkey "$tls/ca.key" -keyout "$tls/$name.key" -out "$tls/$name.pem"
  done
} 2>>"$RUN/tls.log"

configure_rabbitmq() {
  echo '[rabbitmq_auth_mechanism_ssl].' >"$RUN/plugins"
  cat >"$RUN/rabbitmq.conf" <<END
listeners.tcp.1 = 127.0.0.1:15673
listeners.ssl.1 = 127.0.0.1:15671
ssl_options.cacertfile = $STATE/tls/ca.pem
ssl_options.certfile = $STATE/tls/localhost.pem
ssl_options.keyfile = $STATE/tls/localhost.key
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
ssl_cert_login_from = common_name
auth_mechanisms.1 = PLAIN
auth_mechanisms.2 = AMQPLAIN
auth_mechanisms.3 = EXTERNAL
distribution.listener.interface = 127.0.0.1
load_definitions = $RUN/rabbitmq.json
${RABBITMQ_EXTRA:-}
END
  rabbitmq_definitions >"$RUN/rabbitmq.json"
}

rabbitmq_definitions() {
  cat <<END
{"users": [{"name": "guest", "password": "guest", "tags": "administrator"}],
 "vhosts": [{"name": "/"}, {"name": "cell2"}, {"name": "quorum"}],
 "permissions": [{"user": "guest", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
                 {"user": "guest", "vhost": "quorum", "configure": ".*", "write": ".*", "read": ".*"},
                 {"user": "guest", "vhost": "cell2", "configure": ".*", "write": ".*", "read": ".*"}]}
END
}

configure_mariadb() {
  cat >"$RUN/mariadb.cnf" <<END
[mysqld]
user = root
datadir = $RUN/db
socket = $RUN/db.sock
port = 13306
bind-address = 127.0.0.1
skip-name-resolve
ssl-ca = $STATE/tls/ca.pem
ssl-cert = $STATE/tls/localhost.pem
ssl-key = $STATE/tls/localhost.key
max-connections = 500
# A commit outlives a killed server, but does not wait for the disk.
innodb-flush-log-at-trx-commit = 2
innodb-log-file-size = 32M
innodb-file-per-table = 0
${MARIADB_EXTRA:-}
END
}

configure_keystone() {
  cat >"$STATE/keystone.conf" <<END
[database]
connection = $DB/keystone
[cache]
enabled = true
backend = oslo_cache.dict
[identity]
password_hash_rounds = 4
[token]
expiration = 86400
[fernet_tokens]
key_repository = $IN/fernet
[fernet_receipts]
key_repository = $IN/fernet
[credential]
key_repository = $IN/fernet
END
}

configure_placement() {
  cat >"$STATE/placement.conf" <<END
[placement_database]
connection = $DB/placement
[keystone_authtoken]
$CREDENTIALS
END
}

configure_glance() {
  cat >"$STATE/glance-api.conf" <<END
[DEFAULT]
enabled_backends = local:file
[database]
connection = $DB/glance
[glance_store]
default_backend = local
[local]
filesystem_store_datadir = $IN/images
[os_glance_staging_store]
filesystem_store_datadir = $IN/staging
[os_glance_tasks_store]
filesystem_store_datadir = $IN/tasks
[paste_deploy]
flavor = keystone
config_file = $IN/glance-api-paste.ini
[keystone_authtoken]
$CREDENTIALS
END
}

configure_neutron() {
  cat >"$STATE/neutron.conf" <<END
[DEFAULT]
core_plugin = ml2
api_paste_config = $IN/neutron-api-paste.ini
transport_url = $(transport_url)
state_path = $IN
dhcp_agent_notification = false
notify_nova_on_port_status_changes = false
notify_nova_on_port_data_changes = false
[database]
connection = $DB/neutron
[ml2]
type_drivers = local,flat
tenant_network_types = local
mechanism_drivers = lab
extension_drivers = port_security
[oslo_concurrency]
lock_path = $IN/lock
[keystone_authtoken]
$CREDENTIALS
END
  # Neutron finds its drivers only by entry point.
  mkdir "$STATE/python/lab-1.dist-info"
  printf 'Metadata-Version: 2.1\nName: lab\nVersion: 1\n' >"$STATE/python/lab-1.dist-info/METADATA"
  printf '[neutron.ml2.mechanism_drivers]\nlab = lab_ports:BindEverything\n' >"$STATE/python/lab-1.dist-info/entry_points.txt"
}

# cell1 shares the API's virtual host and conductor, as in a cloud that began with one cell. cell2 has its own.
configure_nova() {
  cat >"$STATE/nova.conf" <<END
[DEFAULT]
my_ip = 127.0.0.1
transport_url = $(transport_url)
state_path = $IN
allow_resize_to_same_host = true
[api_database]
connection = $DB/nova_api
[database]
connection = $DB/nova_cell1
[wsgi]
api_paste_config = $IN/api-paste.ini
[oslo_concurrency]
lock_path = $IN/lock
[oslo_policy]
policy_file = $IN/nova-policy.yaml
[compute]
live_migration_wait_for_vif_plug = false
[conductor]
workers = 1
[scheduler]
workers = 2
[vnc]
enabled = false
[keystone_authtoken]
$CREDENTIALS
[placement]
$CREDENTIALS
[neutron]
$CREDENTIALS
${NOVA_EXTRA:-}
END
  echo '"compute:servers:resize:cross_cell": "role:cross-cell"' >"$STATE/nova-policy.yaml"
  : >"$STATE/cell1.conf"
  printf '[DEFAULT]\ntransport_url = %s\n[database]\nconnection = %s\n' "$(transport_url cell2)" "$DB/nova_cell2" >"$STATE/cell2.conf"
}

configure_clients() {
  cat >"$STATE/openrc" <<END
export OS_AUTH_URL=$AUTH OS_USERNAME=admin OS_PASSWORD=lab OS_PROJECT_NAME=admin
export OS_USER_DOMAIN_NAME=Default OS_PROJECT_DOMAIN_NAME=Default
END
  [[ $SUITE != bookworm ]] || echo 'export OS_COMPUTE_API_VERSION=2.92' >>"$STATE/openrc"
  cat >"$STATE/clouds.yaml" <<END
clouds:
  lab:
    region_name: RegionOne
    auth: {auth_url: "$AUTH", username: admin, password: lab, project_name: admin,
           user_domain_name: Default, project_domain_name: Default}
END
}
