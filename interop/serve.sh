# Shared by the suites that drive `adjure serve` from Python. Source it from a suite's `run`.
set -euo pipefail
suite=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$suite/../.." && pwd)
work=$root/target/interop/$(basename "$suite")
export ADJURE=${ADJURE:-$root/target/debug/adjure}

# The clients talk to our server and to nothing else.
unset ADJURE_LEDGER ADJURE_KEYS OTEL_EXPORTER_OTLP_ENDPOINT
export NO_PROXY=127.0.0.1 no_proxy=127.0.0.1 DO_NOT_TRACK=1 OTEL_SDK_DISABLED=true
export PYDANTIC_AI_NO_BANNER=1 PYTEST_ADDOPTS="-q -p no:cacheprovider -rfE"

rm -rf "$work/run"
mkdir -p "$work/run"
cd "$work/run"

# install NAME: makes the environment $work/NAME from the suite's NAME.txt.
install() {
  uv venv --quiet --allow-existing "$work/$1"
  uv pip install --quiet --python "$work/$1" --requirement "$suite/$1.txt"
}

# serve ARGS...: starts the server on a free port and sets ADJURE_URL. It stops with the suite.
serve() {
  "$ADJURE" serve --listen 127.0.0.1:0 "$@" > server.log 2>&1 &
  server=$!
  trap 'kill "$server" && wait "$server"' EXIT
  until ADJURE_URL=$(grep -m1 -o 'http://127.0.0.1:[0-9]*' server.log); do
    kill -0 "$server" || { cat server.log; exit 1; }
    sleep 0.1
  done
  export ADJURE_URL
}
