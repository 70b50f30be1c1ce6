# shellcheck shell=bash

prepare() { e2e/lab install-rabbitmq; }

# cloud_with OPTION... tests a cloud that has these options of oslo.messaging on.
cloud_with() {
  CLUSTER=rabbitmq NOVA_EXTRA=$(echo '[oslo_messaging_rabbit]' && printf '%s = true\n' "$@") e2e/lab up
  go_test rabbitmq -run ^TestCloud
}

run() {
  e2e/lab rabbitmq up
  go_test rabbitmq -run ^TestBus
  cloud_with amqp_durable_queues # reply and fanout queues stay transient
  cloud_with rabbit_quorum_queue rabbit_transient_quorum_queue rabbit_stream_fanout
}
