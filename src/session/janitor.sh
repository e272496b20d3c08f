# Cleans up after a run, even one that was killed.
#
# Its input is the wrapped command's process id, an empty line once that has ended, and then "done". If the input ends
# before "done", webwitness was killed.
#
# $1 is the run's scratch folder. The other arguments are the command that finishes the run's redaction, which reads the
# secrets from descriptor 3. Descriptor 4 is the lock that keeps other processes off the run until then.
scratch=$1
shift
while read -r line; do last=$line; done
if [ "$last" != done ]; then
  if [ -n "$last" ]; then kill "$last"; fi
  rm -rf "$scratch"
  "$@" <&3
  exec 3<&- 4<&-
  # The browsers exit when their pipes close, and may recreate profile files as they do. Wait, and remove those too.
  sleep 2
fi
rm -rf "$scratch"
