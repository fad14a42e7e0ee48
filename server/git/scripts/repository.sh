#!/bin/sh
# usage: repository.sh snapshot|history|commits
# All that the host does with git. It runs only inside a jail.
set -eu
here=${0%/*}
project='' agent='' exclude='' history='' parts='' unapplied=''
# shellcheck source=/dev/null
. "$here/settings"
cd "$project"
export GIT_DIR="$project/.git" GIT_CONFIG_NOSYSTEM=1 LC_ALL=C
notes=$GIT_DIR/guestroom
ourselves=peer@guestroom.invalid

# Only the agent starts a reflog, by which the host knows that there may be commits to return.
git() {
    command git -c core.logAllRefUpdates=false -c core.hooksPath=/dev/null -c core.fsmonitor= "$@"
}

# usage: start_anew [NAME...]; keeps what is named.
start_anew() {
    mkdir -p .git
    chmod -R u+rwX .git
    for path in .git/*; do
        case " $* guestroom-lock " in
        *" ${path#.git/} "*) ;;
        *) rm -rf "$path" ;;
        esac
    done
    (unset GIT_DIR && command git -c init.defaultBranch=main init -q --template=)
    mkdir -p .git/hooks .git/info "$notes"
    echo 'ref: refs/heads/main' >.git/HEAD
    printf '[user]\n\tname = %s\n\temail = agent@guestroom.invalid\n[gc]\n\tauto = 0\n' "$agent" \
        >>.git/config
}

# A turn may have been stopped at any point.
begin_turn() {
    rm -f .git/*.lock "$notes"/*.lock
    mkdir -p .git/info
    printf %s "$exclude" >.git/info/exclude
}

end_turn() {
    git update-index -q --refresh >/dev/null || :
    : >.git/guestroom-continues
    : >.git/guestroom-ready
}

# Prints the tree of the files as they were sent.
import_files() {
    {
        printf 'commit refs/guestroom/sent\ncommitter guestroom <%s> 0 +0000\ndata 0\n' $ourselves
        cat "$here/files"
    } | git -c pack.compression=1 -c fastimport.unpackLimit=0 \
        fast-import --quiet --force --done --depth=0 || return
    git rev-parse 'refs/guestroom/sent^{tree}'
    git update-ref -d refs/guestroom/sent
}

commit_as_ourselves() {
    commit=$(
        export GIT_AUTHOR_NAME=guestroom GIT_AUTHOR_EMAIL=$ourselves
        export GIT_COMMITTER_NAME=guestroom GIT_COMMITTER_EMAIL=$ourselves
        git commit-tree --no-gpg-sign "$@"
    )
    git update-ref HEAD "$commit"
}

# shellcheck disable=SC2016
commit_first() {
    commit_as_ourselves "$1" -m 'Files as sent; real history needs `guestroom run --history all`' \
        -m "This commit is made up. The project's own commits, branches and tags stayed on the
user's machine. To send them, the user runs guestroom again with --history all, or
with --history N for the last N commits of each branch."
}

# usage: stage_difference FROM TO
stage_difference() {
    git diff-tree -r --no-renames "$1" "$2" |
        sed 's/^:[0-7]* \([0-7]*\) [0-9a-f]* \([0-9a-f]*\) [A-Z]/\1 \2/' |
        git update-index --index-info
}

# Commits what the peer has changed since git was last used, so that it is not taken for the
# agent's work. The agent's commits, stashes and unapplied edits stay as they are.
catch_up() {
    tree=$1
    if [ -n "$unapplied" ] && git cat-file -e "$before" 2>/dev/null; then
        stage_difference "$before" "$1"
        tree=$(
            export GIT_INDEX_FILE="$notes/index"
            git read-tree HEAD && stage_difference "$before" "$1" && git write-tree
        )
    else
        git read-tree --reset "$1"
    fi
    if [ "$tree" = "$(git rev-parse 'HEAD^{tree}')" ]; then
        :
    elif [ -d .git/logs ]; then
        commit_as_ourselves "$tree" -p HEAD -m "The user's changes since the last turn"
    else
        commit_first "$tree"
    fi
}

snapshot() {
    before=$(cat "$notes/sent" 2>/dev/null) && git rev-parse -q --verify HEAD >/dev/null || before=
    if [ -z "$before" ]; then
        start_anew
        # The files are committed as they lie, so git must convert none when it compares them.
        echo '* -text -ident -filter !working-tree-encoding' >.git/info/attributes
    fi
    begin_turn
    sent=$(import_files)
    if [ -n "$before" ]; then
        catch_up "$sent"
    else
        git read-tree "$sent"
        commit_first "$sent"
    fi
    echo "$sent" >"$notes/sent"
    end_turn
}

# A part is lines of "KIND VALUE [NAME]", an empty line, and a pack. A kept pack is never pruned,
# so later parts can build on it. The server has checked the first line, which gives the version.
import_parts() {
    imported=$(cat .git/objects/guestroom-parts 2>/dev/null) || imported=0
    while [ "$imported" -lt "$parts" ]; do
        imported=$((imported + 1))
        {
            while read -r line && [ -n "$line" ]; do :; done
            git index-pack --stdin --fix-thin --keep >/dev/null
        } <"$history/$imported"
        echo $imported >.git/objects/guestroom-parts
    done
}

# usage: list_lines AFTER; prints the lines of the later parts.
list_lines() {
    number=$1
    while [ "$number" -lt "$parts" ]; do
        number=$((number + 1))
        sed '/^$/q' "$history/$number"
    done
}

last_value() {
    awk -v kind="$1" '$1 == kind { value = $2 } END { print value }' "$notes/news"
}

# `git log` would pass a cut commit off as the first.
# shellcheck disable=SC2016
mark_cuts() {
    awk '$1 == "shallow" { print $2 }' "$notes/news" | while read -r cut; do
        git notes add -f -m 'The history is cut here: earlier commits were not sent, so blame and merge bases
may be wrong. The user can send them with `guestroom run --history all`.' "$cut" 2>/dev/null
    done
}

# Moves only what the peer has moved, so that a conversation keeps the agent's commits.
take_news() {
    list_lines "$(cat "$notes/seen" 2>/dev/null || echo 0)" >"$notes/news"
    list_lines 0 >"$notes/all"
    awk '$1 == "shallow" { print $2 }' "$notes/all" >.git/shallow
    [ -s .git/shallow ] || rm .git/shallow
    stood=$(git rev-parse -q --verify HEAD) || :
    awk '$1 == "ref" { at[$3] = $2 } END { for (ref in at) print at[ref], ref }' "$notes/news" \
        >"$notes/refs"
    # Deletions go first, since a name may have become a folder of names.
    awk '$1 == "-" { print "delete", $2 }' "$notes/refs" | git update-ref --no-deref --stdin
    awk '$1 != "-" { print "update", $2, $1 }' "$notes/refs" | git update-ref --no-deref --stdin

    [ ! -e .git/shallow ] || mark_cuts

    head=$(last_value head)
    case $head in
    '') ;;
    refs/*) git symbolic-ref HEAD "$head" ;;
    *) git update-ref --no-deref HEAD "$head" ;;
    esac
    staged=$(last_value staged)
    if [ -n "$staged" ]; then
        git read-tree --reset "$staged"
    elif [ "$stood" != "$(git rev-parse -q --verify HEAD)" ]; then
        git read-tree --reset HEAD
    fi
    echo "$parts" >"$notes/seen"
}

take_history() {
    [ -e .git/guestroom-continues ] || start_anew objects index
    rm -f .git/guestroom-continues
    begin_turn
    import_parts
    take_news
    end_turn
}

# usage: list_new REVISION; prints the agent's commits, parents first.
list_new() {
    {
        echo "$1"
        [ "$parts" = 0 ] || awk '$1 ~ /^(ref|head)$/ && $2 ~ /^[0-9a-f]+$/ { print "^" $2 }' "$notes/all"
    } | git rev-list --stdin --reverse --topo-order --format='%H %ce' |
        awk -v ourselves=$ourselves '$1 != "commit" && $2 != ourselves { print $1 }'
}

# Prints the format's version, their number, and then objects as `git cat-file --batch` does: for
# each commit itself, a blob that lists its changes, and the files before and after. Nothing is
# compressed, so the host can search it for its secrets.
commits() {
    for tip in HEAD $(git for-each-ref --sort=-committerdate --format='%(refname)' refs/heads); do
        git rev-parse -q --verify "$tip" >/dev/null || continue
        list_new "$tip" >"$notes/new"
        [ ! -s "$notes/new" ] || break
    done
    [ -s "$notes/new" ] || return 0
    echo 'guestroom-commits 1'
    awk 'END { print NR }' "$notes/new"
    while read -r commit; do
        # One with no parent has amended the made-up commit.
        base=$(git rev-parse -q --verify "$commit^" || cat "$notes/sent" 2>/dev/null || : | git mktree)
        echo "$commit"
        git diff-tree -r -z --no-renames "$base" "$commit" | git hash-object -w --stdin
        git diff-tree -r --no-renames "$base" "$commit" |
            awk '$1 ~ /^:1[02]/ { print $3 } $2 ~ /^1[02]/ { print $4 }'
    done <"$notes/new" >"$notes/objects"
    git cat-file --batch <"$notes/objects"
}

# Agents call git several times at once, and kill a call that takes long.
take_lock() {
    lock=.git/guestroom-lock
    mkdir -p .git
    until ln -s $$ $lock 2>/dev/null; do
        [ -w .git ]
        holder=$(readlink $lock) && ! kill -0 "$holder" 2>/dev/null && rm -f $lock
        sleep 0.02
    done
    trap 'rm -f $lock' EXIT
}

case $1 in
snapshot | history)
    take_lock
    # An agent may have damaged what an earlier turn left.
    [ -e .git/guestroom-ready ] || sh "$0" "try-$1" 2>/dev/null ||
        { start_anew && sh "$0" "try-$1"; }
    ;;
try-snapshot) snapshot ;;
try-history) take_history ;;
commits) commits ;;
esac
