# Stands in for a compiler: it notes each unit and link, and gives a ready library.
# It runs for every unit of every test, which Python starts too slowly for.
set -eu
library=$1 log=$2 unit= previous=
for argument; do
  case $previous in
    -c) unit=$argument ;;
    -o) output=$argument ;;
  esac
  previous=$argument
done

if [ -n "$unit" ]; then
  cat "$unit" >>"$log.units"
  : >"$output"
else
  echo "half a library" >"$output"
  echo link >>"$log"
  sleep "${LINK_SECONDS:-0}"
  cat "$library" >"$output"
fi
