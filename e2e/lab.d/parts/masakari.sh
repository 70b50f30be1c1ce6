# shellcheck shell=bash
# Masakari's API and engine. No monitor runs: a test sends the notifications.

MASAKARI_PORT=15868

install_masakari() { unpack masakari python3-masakari masakari-common masakari-api; }

masakari_command() { optional_command masakari "$@"; }

add_masakari() {
  configure_optional masakari masakari-api masakari-engine <<END
[DEFAULT]
masakari_api_listen = 127.0.0.1
masakari_api_listen_port = $MASAKARI_PORT
masakari_api_workers = 1
nova_catalog_admin_info = compute:compute:publicURL
os_privileged_user_auth_url = $AUTH
os_privileged_user_name = admin
os_privileged_user_password = lab
os_privileged_user_tenant = admin
# By default a recovery waits for three minutes, and a host cannot fail twice in that time.
wait_period_after_service_update = 5
duplicate_notification_detection_interval = 0
[wsgi]
api_paste_config = $IN/optional/masakari/api-paste.ini
END
  start masakari-api masakari-engine
  admin list instance-ha "http://127.0.0.1:$MASAKARI_PORT/v1/%(project_id)s"
}

remove_masakari() { remove_optional masakari instance-ha; }
