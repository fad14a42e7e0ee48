# shellcheck shell=bash
# What the packaging scripts share. Source it.
set -euo pipefail

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
cache=${GUESTROOM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/guestroom}

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

is_installed() {
    dpkg-query --show --showformat '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

# Installs those of the Debian packages that are missing.
need_packages() {
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    command -v apt-get >/dev/null || fail "this needs Debian or Ubuntu, with: ${missing[*]}"
    apt_get install -y --no-install-recommends "${missing[@]}" ||
        { apt_get update && apt_get install -y --no-install-recommends "${missing[@]}"; }
}

# need_from_conda PROGRAM PACKAGE puts a program that Debian lacks on PATH.
need_from_conda() {
    PATH=$PATH:$cache/tools/$1/bin
    command -v "$1" >/dev/null && return
    command -v micromamba >/dev/null ||
        fail "this needs $1 ($2) on PATH, or micromamba to fetch it from conda-forge"
    micromamba create --quiet --yes --prefix "$cache/tools/$1" \
        --override-channels --channel conda-forge "$2" >&2
}
