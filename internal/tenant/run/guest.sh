# shellcheck shell=sh
# Arguments: the task's name, its command, and a script to run first or "".
# The console log is the only way back to the client, and nova keeps just its
# end. So the output goes to a file, and its tail is printed line by line.
export CROSSFILL_TASK="$1"
work=$(mktemp -d) && cd "$work" && mkdir task && (
  cd task || exit
  if [ -n "$3" ]; then
    # Not under /tmp, which may forbid running a file.
    setup=$(mktemp "${HOME:-/root}/crossfill-setup.XXXXXX") &&
      printf %s "$3" >"$setup" && chmod +x "$setup" && "$setup" || exit
  fi
  printf '\ncrossfill-task:started.\n' >&3
  sh -ec "$2" 3>&-
) 3>&1 </dev/null >output 2>&1
status=$?
sync
# The guest stays up until it is deleted, as libvirt serves no stopped server's log.
# It repeats itself, as other messages or a live migration may clear the log's end.
report=$(tail -c 16000 output | tail -n 100 | sed 's/^/crossfill-task:|/')
while printf '\n%s\ncrossfill-task:exit=%d.\n' "$report" "$status" && sleep 60; do
  [ "$status" != 0 ] || report=
done
