# What each script here starts with.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD

scratch=$(mktemp -d)
trap 'rm -rf "$scratch" || true' EXIT

step() { printf '\n== %s\n' "$1"; }
fail() { printf '%s\n' "$1" >&2; exit 1; }
uv() { python3 -m uv "$@"; }

# expect STATUS WORDS COMMAND…: the command must end with that status, and print those words.
expect() {
  local status=0
  "${@:3}" >"$scratch/said" 2>&1 || status=$?
  cat "$scratch/said"
  [ "$status" = "$1" ] || fail "The status is $status, not $1: ${*:3}"
  grep -qF -- "$2" "$scratch/said" || fail "It did not print “$2”: ${*:3}"
}
