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

# Agents start several at once, and kill those that take long.
take_lock() {
    until ln -s $$ "$lock" 2>/dev/null; do
        [ -w "${lock%/*}" ] || return
        holder=$(readlink "$lock") && ! kill -0 "$holder" 2>/dev/null && rm -f "$lock"
        sleep 0.02
    done
}

prepare() {
    lock=$project/.git/guestroom-lock
    mkdir -p "$project/.git" && take_lock || return
    [ -e "$ready" ] ||
        env -i HOME=/nonexistent PATH="${real%/*}:/usr/bin:/bin" sh "$here/repository.sh" snapshot
    status=$?
    rm -f "$lock"
    return $status
}

ready=$project/.git/guestroom-ready
case ${1-} in
--version | version | --help | help | --exec-path | clone | ls-remote) ;;
*)
    [ -e "$ready" ] || prepare </dev/null >&2 ||
        echo "guestroom: the project's repository could not be made" >&2
    ;;
esac
exec "${real:-/usr/bin/git}" "$@"
