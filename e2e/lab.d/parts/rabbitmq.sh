# shellcheck shell=bash
# Three RabbitMQ 4 nodes in one cluster: the lab's broker with CLUSTER=rabbitmq, or alone with `e2e/lab rabbitmq up`.
# Node N takes AMQP on port 1568N.

RABBITMQ4=$BASE/rabbitmq4
RABBITMQ_NODES=(rabbitmq-1 rabbitmq-2 rabbitmq-3)
RABBITMQ_EPMD_PORT=14370

install_rabbitmq() {
  [[ ! -f $RABBITMQ4/installed ]] || return 0
  [[ $MICROMAMBA ]] || die "RabbitMQ 4 comes from conda-forge: put micromamba on PATH"
  say "installing RabbitMQ 4.2 in $RABBITMQ4"
  rm -rf "${RABBITMQ4:?}"
  "$MICROMAMBA" create --yes --prefix "$RABBITMQ4" --override-channels --channel conda-forge rabbitmq-server=4.2 \
    >>"$RUN/install.log" 2>&1 || failed install "of RabbitMQ 4 failed"
  touch "$RABBITMQ4/installed"
}

use_rabbitmq() {
  BROKER_SERVICES=(rabbitmq-epmd "${RABBITMQ_NODES[@]}")
  BROKERS=127.0.0.1:15681,127.0.0.1:15682,127.0.0.1:15683
}

# erlang NODE COMMAND... prints a command line that runs as that node, or as its client.
erlang() {
  printf '%s\n' env HOME="$RUN/rabbitmq-cluster" PATH="$RABBITMQ4/lib/rabbitmq/sbin:$RABBITMQ4/bin:$PATH" LANG=C.UTF-8 \
    ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$RABBITMQ_EPMD_PORT RABBITMQ_NODENAME="$1@localhost" "${@:2}"
}

launch_rabbitmq_node() {
  local number=${1#rabbitmq-} home=$RUN/rabbitmq-cluster node command
  if [[ ! -d $home ]]; then
    mkdir "$home"
    (umask 077 && openssl rand -hex 16 >"$home/.erlang.cookie")
    rabbitmq_definitions >"$home/definitions.json"
  fi
  {
    echo "listeners.tcp.1 = 127.0.0.1:1568$number
distribution.listener.interface = 127.0.0.1
load_definitions = $home/definitions.json
log.console = true
log.file = false
cluster_partition_handling = pause_minority
cluster_formation.peer_discovery_backend = classic_config
${RABBITMQ_EXTRA:-}"
    for node in "${RABBITMQ_NODES[@]}"; do echo "cluster_formation.classic_config.nodes.${node#*-} = $node@localhost"; done
  } >"$home/$1.conf"
  await rabbitmq-epmd listening $RABBITMQ_EPMD_PORT
  # Erlang's schedulers spin while idle, and three nodes of that would starve a small machine.
  mapfile -t command < <(erlang "$1" RABBITMQ_DIST_PORT="2568$number" RABBITMQ_CONFIG_FILE="$home/$1.conf" \
    RABBITMQ_MNESIA_BASE="$home" RABBITMQ_LOG_BASE="$home" RABBITMQ_ENABLED_PLUGINS_FILE="$home/plugins" \
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+sbwt none +sbwtdcpu none +sbwtdio none' rabbitmq-server)
  spawn "$1" "${command[@]}"
}

rabbitmq_command() { # up | down | stop NODE | start NODE | ctl NODE ARG...
  local name command
  use_rabbitmq
  case ${1:-} in
    up)
      [[ $CLUSTER != rabbitmq || ! -f $RUN/up ]] || die "the lab is using the cluster: run 'e2e/lab down' first"
      make_folders
      install_rabbitmq
      rabbitmq_down
      rm -rf "$RUN/rabbitmq-cluster"
      trap rabbitmq_down EXIT
      start "${BROKER_SERVICES[@]}"
      trap - EXIT
      say "RabbitMQ is up at $BROKERS"
      ;;
    down) rabbitmq_down ;;
    stop | start | ctl)
      [[ " ${RABBITMQ_NODES[*]} " == *" ${2:-} "* ]] || die "no node is named '${2:-}': there are ${RABBITMQ_NODES[*]}"
      if [[ $1 == ctl ]]; then
        mapfile -t command < <(erlang "$2" RABBITMQ_CTL_ERL_ARGS='-kernel inet_dist_use_interface {127,0,0,1}' rabbitmqctl)
        "${command[@]}" "${@:3}"
      else
        "$1" "$2"
      fi
      ;;
    *) die "use 'rabbitmq up', 'down', 'stop NODE', 'start NODE' or 'ctl NODE ARG...'" ;;
  esac
}

rabbitmq_down() {
  local name
  for name in "${RABBITMQ_NODES[@]}" rabbitmq-epmd; do stop "$name"; done # a node would replace a dead epmd
}
