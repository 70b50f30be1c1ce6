# shellcheck shell=bash
# With CLUSTER=galera, three Galera nodes behind HAProxy are the lab's database. They are set up as kolla-ansible
# does it: the first healthy node takes every connection, and mariabackup fills a node that joins.
# Node N takes SQL on port 1331N. Its health check is on 1332N, and Galera's own ports are 1333N to 1335N.

GALERA_NODES=(galera-1 galera-2 galera-3)
GALERA_PROVIDER=/usr/lib/galera/libgalera_smm.so

install_galera() {
  [[ -f $GALERA_PROVIDER ]] && hash haproxy mariabackup socat ss 2>/dev/null && return
  say "installing Galera and HAProxy"
  "$HERE/../.ci/apt-install" galera-4 mariadb-backup haproxy socat iproute2 >>"$RUN/install.log" 2>&1 ||
    failed install "of Galera and HAProxy failed"
}

use_galera() { DATABASE_SERVICES=("${GALERA_NODES[@]}" "${GALERA_NODES[@]/#/check-}" haproxy); }

# start_galera turns the running MariaDB into the first node.
start_galera() {
  say "starting Galera and HAProxy"
  sql -e "create user sst@localhost identified by 'lab'; grant all on *.* to sst@localhost; shutdown"
  finish mariadb
  mv "$RUN/db" "$RUN/galera-1"
  mkdir "$RUN/galera-2" "$RUN/galera-3"
  configure_galera
  spawn galera-1 mariadbd --defaults-file="$RUN/galera-1.cnf" --wsrep-new-cluster
  await_services galera-1
  start "${DATABASE_SERVICES[@]}"
}

configure_galera() {
  local n
  for n in 1 2 3; do
    cat "$RUN/mariadb.cnf" - >"$RUN/galera-$n.cnf" <<END
[mysqld]
datadir = $RUN/galera-$n
socket = $RUN/galera-$n.sock
port = 1331$n
log-bin = mysql-bin
binlog-format = ROW
innodb-autoinc-lock-mode = 2
wsrep-on = ON
wsrep-provider = $GALERA_PROVIDER
wsrep-provider-options = "gmcast.listen_addr=tcp://127.0.0.1:1333$n;ist.recv_addr=127.0.0.1:1334$n;gcache.size=32M"
wsrep-cluster-name = openstack
wsrep-cluster-address = gcomm://127.0.0.1:13331,127.0.0.1:13332,127.0.0.1:13333
wsrep-node-name = galera-$n
wsrep-node-address = 127.0.0.1:1333$n
wsrep-sst-method = mariabackup
wsrep-sst-auth = sst:lab
wsrep-sst-receive-address = 127.0.0.1:1335$n
wsrep-slave-threads = 4
[sst]
encrypt = 0
ssl-mode = DISABLED
sockopt = ,bind=127.0.0.1
END
  done
  cat >"$RUN/haproxy.cfg" <<END
defaults
  mode tcp
  option redispatch
  retries 3
  timeout connect 10s
  timeout check 10s
  timeout client 3600s
  timeout server 3600s
listen mariadb
  bind 127.0.0.1:13306
  option clitcpka
  option srvtcpka
  option httpchk
  option log-health-checks
  log stdout format raw daemon notice
  default-server check inter 2000 rise 2 fall 5
  server galera-1 127.0.0.1:13311 port 13321
  server galera-2 127.0.0.1:13312 port 13322 backup
  server galera-3 127.0.0.1:13313 port 13323 backup
END
}

launch_galera_node() {
  local position=()
  # A killed node has not saved its place. Without it, it would be sent the whole database.
  if [[ -f $RUN/$1/grastate.dat ]]; then
    mapfile -t position < <(mariadbd --defaults-file="$RUN/$1.cnf" --wsrep-recover 2>&1 |
      sed -n 's/.*WSREP: Recovered position: /--wsrep-start-position=/p')
  fi
  spawn "$1" mariadbd --defaults-file="$RUN/$1.cnf" "${position[@]}"
}

launch_galera_check() {
  spawn "$1" socat "TCP-LISTEN:1332${1##*-},bind=127.0.0.1,reuseaddr,fork" \
    "EXEC:$HERE/lab.d/parts/galera-check $RUN/${1#check-}.sock"
}

galera_synced() { "$HERE/lab.d/parts/galera-check" "$RUN/$1.sock" </dev/null | grep ' 200 '; }
