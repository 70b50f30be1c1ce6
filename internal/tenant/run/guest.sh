# shellcheck shell=sh
# Arguments: the task's name, its command, and a script to run first or "".
# The console log is the only way back to the client, and nova keeps just its
# end. So the output goes to a file, and its tail is printed line by line.
export CROSSFILL_TASK="$1"
script() {
  # Not under /tmp, which may forbid running a file.
  file=$(mktemp "${HOME:-/root}/crossfill-script.XXXXXX") &&
    printf %s "$1" >"$file" && chmod +x "$file" && "$file" 3>&-
}
work=$(mktemp -d) && cd "$work" && mkdir task && (
  cd task || exit
  if [ -n "$3" ]; then
    script "$3" || exit
  fi
  printf '\ncrossfill-task:started.\n' >&3
  case $2 in
    '#!'*) script "$2" ;;
    *) sh -ec "$2" 3>&- ;;
  esac
) 3>&1 </dev/null >output 2>&1
status=$?
sync
# The guest stays up until it is deleted, as libvirt serves no stopped server's log.
# It repeats itself, as other messages or a live migration may clear the log's end.
report=$(tail -c 16000 output | tail -n 100 | sed 's/^/crossfill-task:|/')
while printf '\n%s\ncrossfill-task:exit=%d.\n' "$report" "$status" && sleep 60; do
  :
done
