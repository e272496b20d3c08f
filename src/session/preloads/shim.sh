#!/bin/sh
# A shim at the front of the command's PATH. It restores our preloads if a script has overwritten their variables, and
# then runs the real program of the same name. `session/preloads.rs` fills in the placeholders in capitals.
name=${0##*/}
shims=SHIMS
case $name in
  node)
    # A script that sets NODE_OPTIONS, as many do for more memory, would leave its dev server unguarded.
    case $NODE_OPTIONS in
      *SCRATCH*) ;;
      *) export NODE_OPTIONS=REQUIRE_PRELOAD"${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
    esac
    # A module that a script preloads ahead of ours may connect while it loads, so the check of connections goes first.
    case " ${NODE_OPTIONS%%/webwitness-*}" in
      *' --require'*' --require'* | *' -r '*' --require'*) export NODE_OPTIONS=REQUIRE_CONNECTIONS" $NODE_OPTIONS" ;;
    esac
    ;;
  python | python3 | pytest)
    # A script that sets PYTHONPATH, as many do for their own modules, would leave its Python unguarded too.
    case $PYTHONPATH in
      *SCRATCH*) ;;
      *) export PYTHONPATH=SCRATCH/python"${PYTHONPATH:+:$PYTHONPATH}" ;;
    esac
    ;;
  curl)
    # When a server refuses the connection, our proxy just disconnects, which --retry-connrefused would not retry.
    case " $* " in
      *' --retry-connrefused '*) set -- "$@" --retry-all-errors ;;
    esac
    ;;
esac
# Search the folders of PATH that come after the shims' own.
rest=:$PATH:
rest=${rest#*:"$shims":}
while [ -n "$rest" ]; do
  folder=${rest%%:*}
  rest=${rest#*:}
  if [ "$folder" != "$shims" ] && [ -f "$folder/$name" ] && [ -x "$folder/$name" ]; then
    exec "$folder/$name" "$@"
  fi
done
echo "$name: not found on PATH" >&2
exit 127
