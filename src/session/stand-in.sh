#!/bin/sh
# Stands in for Chrome. The browser itself is started, and owned, by the run. `session/stand_in.rs` fills in the
# placeholders, which are in capitals. A client's debugging pipe is moved from descriptors 3 and 4 to stdin and stdout.
case " $* " in
  *' --remote-debugging-pipe'*) exec WEBWITNESS stand-in -- STAND_IN "$0" "$@" <&3 >&4 3>&- 4>&- ;;
  *) exec WEBWITNESS stand-in -- STAND_IN "$0" "$@" ;;
esac
