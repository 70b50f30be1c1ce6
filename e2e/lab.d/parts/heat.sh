# shellcheck shell=bash
# Heat's API and engine. Its client is in /opt/heat too.

HEAT_PORT=18004

install_heat() { unpack heat python3-heat heat-common heat-api; }

heat_command() { optional_command heat "$@"; }

add_heat() {
  configure_optional heat heat-api heat-engine <<END
[DEFAULT]
auth_encryption_key = the-lab-has-no-secret-to-keep-32
num_engine_workers = 1
[heat_api]
bind_host = 127.0.0.1
bind_port = $HEAT_PORT
workers = 1
[paste_deploy]
api_paste_config = $IN/optional/heat/api-paste.ini
[clients_keystone]
auth_uri = $AUTH
[trustee]
auth_type = password
auth_url = $AUTH
username = admin
password = lab
user_domain_name = Default
END
  launch heat-api heat-engine
  admin list orchestration "http://127.0.0.1:$HEAT_PORT/v1/%(project_id)s"
  await_services heat-api heat-engine
}

remove_heat() { remove_optional heat orchestration; }
