# shellcheck shell=bash

prepare() { e2e/lab install-rabbitmq; }

# cloud_with NAME=VALUE... tests a cloud that has these options of oslo.messaging.
cloud_with() {
  CLUSTER=rabbitmq NOVA_EXTRA=$(printf '%s\n' '[oslo_messaging_rabbit]' "$@") e2e/lab up
  go_test rabbitmq -run ^TestCloud
}

run() {
  e2e/lab rabbitmq up
  go_test rabbitmq -run ^TestBus
  cloud_with amqp_durable_queues=true # reply and fanout queues stay transient
  cloud_with rabbit_quorum_queue=true rabbit_transient_quorum_queue=true rabbit_stream_fanout=true rabbit_qos_prefetch_count=50
}
