#!/bin/sh
# Installs and builds whatever is missing, saying so first.
#
#   setup.sh            all that Flywheel needs: the build, and bubblewrap on Linux
#   setup.sh packages   the npm packages
#   setup.sh build      those, and the build
#   setup.sh tools      the system packages and client CLIs that the integration and end-to-end tests need
#   setup.sh test       the build and the tools
set -eu
cd "$(dirname "$0")/.."
exec >&2

say() { echo "flywheel: $*"; }
has() { command -v "$1" >/dev/null 2>&1 || [ -x "/usr/sbin/$1" ] || [ -x "/sbin/$1" ]; }
# True if the first file is missing, or anything under the other paths is newer.
outdated() {
  stamp=$1
  shift
  [ ! -e "$stamp" ] || [ -n "$(find "$@" -newer "$stamp" | head -n 1)" ]
}

install_from_system() {
  root=
  [ "$(id -u)" = 0 ] || root=sudo
  say "installing $* through the system's package manager${root:+, with sudo}"
  if has apt-get; then
    $root apt-get update -qq && $root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
  elif has dnf; then
    $root dnf install -y $(echo "$@" | sed 's/iproute2/iproute/')
  elif has pacman; then
    $root pacman -S --needed --noconfirm "$@"
  elif has zypper; then
    $root zypper --non-interactive install "$@"
  elif has apk; then
    $root apk add "$@"
  else
    return 1
  fi
}

if ! has node || ! node -e 'process.exit(parseInt(process.versions.node) >= 20 ? 0 : 1)'; then
  say "Node.js 20 or later is needed. Get it from https://nodejs.org"
  exit 1
fi

install_npm_packages() {
  outdated node_modules/.package-lock.json package-lock.json || [ ! -d node_modules/esbuild ] || return 0
  say "installing npm packages"
  npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
}

build() {
  install_npm_packages
  # The build writes this file last.
  outdated dist/THIRD-PARTY-LICENSES.txt src data web wasm scripts package.json || return 0
  say "building"
  node scripts/build.mjs
}

# Only replay needs the sandbox, so a refusal is remembered and everything else goes on.
install_sandbox() {
  declined=node_modules/.bubblewrap-declined
  if [ "$(uname)" = Linux ] && ! has bwrap && [ ! -e "$declined" ] && ! install_from_system bubblewrap; then
    say "bubblewrap could not be installed. Until it is, notes cannot be replayed; all else works."
    touch "$declined"
  fi
}

install_clients() (
  outdated test/clients/node_modules/.ready test/clients/package-lock.json || return 0
  say "installing the Claude Code, Codex and Gemini CLIs that the tests drive, into test/clients"
  cd test/clients
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  (cd node_modules/@anthropic-ai/claude-code && node install.cjs)
  touch node_modules/.ready
)

install_tools() {
  [ "$(uname)" = Linux ] || return 0
  install_clients &
  clients=$!
  missing=
  # socat and ripgrep are what the macOS sandbox runtime needs in order to be tested on Linux.
  for need in bwrap:bubblewrap ip:iproute2 unshare:util-linux git:git make:make python3:python3 curl:curl zsh:zsh socat:socat rg:ripgrep redis-server:redis-server chromium:chromium; do
    has "${need%:*}" || missing="$missing ${need#*:}"
  done
  if [ -n "$missing" ] && ! install_from_system $missing; then
    say "install these packages and try again:$missing"
    exit 1
  fi
  wait "$clients"
}

case ${1:-} in
  "") build; install_sandbox ;;
  packages) install_npm_packages ;;
  build) build ;;
  tools) install_tools ;;
  test) build & built=$!; install_tools; wait "$built" ;;
  *) say "usage: setup.sh [packages | build | tools | test]"; exit 2 ;;
esac
