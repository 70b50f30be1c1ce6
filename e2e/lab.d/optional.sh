# shellcheck shell=bash
# What Cinder, Heat and Masakari share.
# Each can be added to a running lab and removed again, and has a folder under optional/.

# unpack NAME PACKAGE [BARE...] puts Debian's packages in /opt/NAME of the chroot, so that they change nothing in a
# plain lab. Only PACKAGE brings what it depends on.
unpack() {
  [[ ! -f $ROOT/opt/$1/done ]] || return 0
  say "installing $1 in $ROOT/opt/$1"
  rm -rf "${ROOT:?}/opt/$1"
  mkdir -p "$ROOT/opt/$1/debs/partial"
  chroot "$ROOT" env -u TMPDIR --chdir "/opt/$1" sh -ec "apt-get update -q
    apt-get install -y -q --no-install-recommends --download-only -o Dir::Cache::archives=/opt/$1/debs $2
    for bare in ${*:3}; do (cd debs && apt-get download -q \$bare); done
    for deb in debs/*.deb; do dpkg -x \$deb .; done
    rm -r debs
    touch done" >>"$RUN/install.log" 2>&1 || failed install "failed"
}

optional_services() { cat "$STATE"/optional/*/services 2>/dev/null || true; }

# optional_command NAME up|down calls add_NAME or remove_NAME.
optional_command() {
  require_up
  case ${2:-} in
    up)
      [[ -f $ROOT/opt/$1/done ]] || die "$1 is not installed: run 'e2e/lab install-$1'"
      [[ ! -d $STATE/optional/$1 ]] || die "$1 has been added already: run 'e2e/lab $1 down' first"
      mkdir -p "$STATE/optional/$1"
      "add_$1"
      ;;
    down) [[ ! -d $STATE/optional/$1 ]] || "remove_$1" ;;
    *) die "use '$1 up' or '$1 down'" ;;
  esac
}

# configure_optional NAME SERVICE... reads the part's own options from standard input, and makes its database.
configure_optional() {
  local folder=$STATE/optional/$1 sync=(db sync)
  [[ $1 != heat ]] || sync=(db_sync)
  echo "${@:2}" >"$folder/services"
  cp "$HERE"/lab.d/python/*.py "$STATE/python/"
  cp "$(find "$ROOT/opt/$1" -name api-paste.ini -print -quit)" "$folder/"
  cat - /dev/fd/3 >"$folder/conf" 3<<END
[DEFAULT]
my_ip = 127.0.0.1
transport_url = $(transport_url)
control_exchange = $1
state_path = $IN/optional/$1
[database]
connection = $DB/$1
[oslo_concurrency]
lock_path = $IN/lock
[keystone_authtoken]
$CREDENTIALS
END
  sql -e "create database $1 character set utf8"
  spawn_optional "$1-manage" "${sync[@]}"
  finish "$1-manage"
}

# spawn_optional NAME-COMMAND [ARG...] runs the module NAME.cmd.COMMAND.
spawn_optional() {
  local name=${1%-*}
  spawn "$1" "${CHROOT[@]}" "PYTHONPATH=$IN/python:/opt/$name/usr/lib/python3/dist-packages" \
    python3 -m lab_run "$name.cmd.${1#*-}" --config-file "$IN/optional/$name/conf" "${@:2}"
}

remove_optional() { # NAME CATALOG_TYPE
  local name
  admin unlist "$2"
  for name in $(<"$STATE/optional/$1/services"); do stop "$name"; done
  sql -e "drop database if exists $1"
  rm -rf "$STATE/optional/$1"
}
