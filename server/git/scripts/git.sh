#!/bin/sh
# Comes first on the jail's PATH as `git`. Its first use in a turn brings the project's repository
# up to the files as they were sent, and every use ends in the real git.
here=${0%/*}
project=
# shellcheck source=/dev/null
. "$here/settings"

real=
set -f
IFS=:
for folder in $PATH; do
    if [ -f "$folder/git" ] && [ -x "$folder/git" ] && [ ! -e "$folder/repository.sh" ]; then
        real=$folder/git
        break
    fi
done
unset IFS

prepare() {
    env -i HOME=/nonexistent PATH="${real%/*}:/usr/bin:/bin" sh "$here/repository.sh" snapshot
}

# A large project has no .git until it is needed. Some CLIs ask all the same whether there is one,
# as they start; what the model asks for comes through a shell.
is_idle_question() {
    [ ! -e "$project/.git" ] || return
    case $* in
    *'rev-parse --show-toplevel' | *'rev-parse --is-inside-work-tree') ;;
    *) return 1 ;;
    esac
    case $(cat "/proc/$PPID/comm" 2>/dev/null || ps -o comm= -p "$PPID") in
    *sh) return 1 ;;
    esac
}

case ${1-} in
--version | version | --help | help | --exec-path | clone | ls-remote) ;;
*)
    [ -e "$project/.git/guestroom-ready" ] || is_idle_question "$@" ||
        prepare </dev/null >&2 ||
        echo "guestroom: the project's repository could not be made" >&2
    ;;
esac
exec "${real:-/usr/bin/git}" "$@"
