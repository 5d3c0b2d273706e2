#!/bin/sh
# Runs the pinfold that its one argument names, and blocks the call unless that ends well and in time.
#
# It is installed as one line in single quotes, which any login shell must read alike. So each line ends in an
# operator, and none holds a single quote or two backslashes. Gemini CLI would fill $name in from its environment,
# and leaves ${name?} alone.

# The agent's PATH may lead into the project.
PATH=/usr/bin:/bin:/run/current-system/sw/bin;
exec 3<&0;
{
  # The agent waits until its pipes close, so nothing that may hang gets them.
  exec 2>/dev/null;
  # An empty file would pass for a script with no opinion.
  [ -s "$*" ] || exit;
  "$@" hook @AGENT@ <&3 2>&1 &
  gate=$!;
  {
    # shellcheck disable=SC2317
    stop() { kill -9 $!; exit; };
    trap stop TERM;
    sleep @SECONDS@ &
    wait $! && kill -9 "${gate?}";
  } >/dev/null 3<&- &
  wait "${gate?}";
  printf "\n=%s\n" $?;
  kill $!;
} | (
  while read -r line; do
    case ${line?} in
      =0) exit 0;;
      =*) break;;
      "{"*) printf "%s\n" "${line?}";;
      ?*) printf "%s\n" "${line?}" >&2;;
    esac;
  done;
  exit 1;
) || {
  # Codex runs the call if it cannot write all of the payload.
  cat <&3 >/dev/null 2>&1 &
  printf "pinfold: the call is blocked. If no reason is given, %s is missing, crashed or hung; %s\n" "$@" "@MEND@" >&2;
  exit 2;
}
