# shellcheck shell=bash
# What the packaging scripts share. Source it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${GUESTROOM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/guestroom}

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

need_packages() {
    "$root/scripts/install-packages" "$@" >&2
}

# need_from_conda PROGRAM PACKAGE puts a program that Debian lacks on PATH.
need_from_conda() {
    PATH=$PATH:$cache/tools/$1/bin
    command -v "$1" >/dev/null && return
    command -v micromamba >/dev/null ||
        fail "this needs $1 ($2) on PATH, or micromamba to fetch it from conda-forge"
    install_from_conda "$cache/tools/$1" "$2"
}

# install_from_conda FOLDER PACKAGE
install_from_conda() {
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2" >&2
}
