#!/usr/bin/env bash
# Install what the checks and the bundle's build need.
source "$(dirname "$0")/common.sh"

step "System libraries"
packages=(
  # Qt needs these even off screen.
  libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 fonts-dejavu-core
  # A real window needs these, and the bundle takes its copies from here.
  libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
  libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1
  # For PyInstaller, the git URL, rendering reports, and driving the window.
  binutils git poppler-utils xdotool xvfb
)
installed() { [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
if command -v apt-get >/dev/null; then
  missing=()
  for package in "${packages[@]}"; do installed "$package" || missing+=("$package"); done
  if [ "${#missing[@]}" != 0 ]; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300)
    $as_root "${apt[@]}" update
    $as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
  fi
fi

step "Python packages"
python3 -m uv --version 2>/dev/null || python3 -m pip install --quiet uv
uv sync --locked --quiet
