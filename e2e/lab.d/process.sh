# shellcheck shell=bash
# Starting, watching and stopping the lab's processes.

CHROOT=(chroot "$ROOT" env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 "PYTHONPATH=$IN/python:$IN/driver")

inside() { "${CHROOT[@]}" "$@"; }

# identity PID tells a live process from a later one with the same id.
identity() {
  local stat fields
  read -r stat 2>/dev/null <"/proc/$1/stat" || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "$1 ${fields[19]}"
}

# spawn NAME COMMAND... makes a process group of its own, so that stop ends the workers too.
spawn() {
  local name=$1 fd
  shift
  (
    # A daemon would hold its caller's locks and pipes for as long as it lives.
    for fd in /proc/self/fd/*; do
      fd=${fd##*/}
      if ((fd > 2)); then exec {fd}>&-; fi
    done
    exec setsid "$@"
  ) </dev/null >>"$RUN/$name.log" 2>&1 &
  identity $! >"$RUN/$name.pid" || failed "$name" "did not start"
}

running() {
  local pid started
  [[ -f $RUN/$1.pid ]] && read -r pid started <"$RUN/$1.pid" && [[ $(identity "$pid") == "$pid $started" ]]
}

stop() {
  local pid
  if running "$1"; then
    read -r pid _ <"$RUN/$1.pid"
    disown "$pid" 2>/dev/null || true
    kill -KILL -- "-$pid" 2>/dev/null || kill -KILL "$pid" 2>/dev/null || true
    while running "$1"; do sleep 0.05; done
  fi
  rm -f "$RUN/$1.pid"
}

failed() { # NAME WHAT
  tail -n 20 "$RUN/$1.log" >&2
  die "$1 $2; its log is $RUN/$1.log"
}

# await NAME COMMAND... waits until the command succeeds, and gives up at once if the service dies.
await() {
  local name=$1 deadline=$((SECONDS + 300))
  shift
  until "$@" >/dev/null 2>&1; do
    running "$name" || failed "$name" "has exited"
    ! grep -qs 'no app loaded' "$RUN/$name.log" || failed "$name" "cannot load" # uWSGI would try for ever
    ((SECONDS < deadline)) || failed "$name" "is not ready after 5 minutes"
    sleep 0.25
  done
}

# finish NAME waits for a spawned job, and shows the end of its log now and then.
finish() {
  local pid shown=$SECONDS
  read -r pid _ <"$RUN/$1.pid"
  while running "$1"; do
    sleep 0.25
    if ((SECONDS - shown >= 15)); then
      shown=$SECONDS
      say "  $1: $(tail -n 1 "$RUN/$1.log" | tr -d '\r' | cut -c 1-90)"
    fi
  done
  wait "$pid" || failed "$1" "failed"
  rm -f "$RUN/$1.pid"
}

listening() { (exec 3<>"/dev/tcp/127.0.0.1/$1"); }
answering() { curl --silent --fail --noproxy '*' --max-time 60 "http://127.0.0.1:$1/"; }
