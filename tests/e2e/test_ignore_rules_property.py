"""An agent on the host and one on a local copy leave the same, by git's own account.

GUESTROOM_SEEDS=N tries more seeds.
"""

import os
import random
import shutil
import subprocess
import uuid

import pytest

from support.changes import changes_of, omitted_of
from support.host import Host
from support.trees import read_tree, write_tree

pytest_plugins = ["support.client_fixtures"]

FOLDERS = ["", "", "src/", "src/gen/", "out/", "Lib/", "Lib/src/", "inner/", "inner/out/"]
ENDINGS = [".c", ".c", ".o", ".log", ".LOG", ".tmp"]
PATTERNS = ["*.o", "*.log", "*.tmp", "out", "out/", "gen/", "lib/", "Lib", "/src/*.c", "src/**/*.o"]
PATTERNS += ["**/gen", "/out/*.?", "*/src/", "f*1.*", "pkg/out", "/pkg/*.c", "**/pkg/**/*.LOG"]
PATTERNS += ["top/*/src/gen", "/other/*.c"]


@pytest.fixture(scope="module")
def small_host(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("host")).start()
    host.cli("share", "shell")
    host.cli("limit", "--unpacked-bytes", "100KB")
    yield host
    host.stop()


def is_rules(path):
    return path.endswith(".gitignore")


def lines_of(tree):
    """Each line of content is made once, so it can be followed through any move."""
    texts = [data for data in tree.values() if isinstance(data, bytes)]
    return {line for text in texts for line in text.split(b"\n") if line.startswith(b"line")}


class Trial:
    def __init__(self, client, seed):
        self.client, self.rng, self.count = client, random.Random(seed), 0
        below = self.rng.choice(["", "pkg", "top/pkg"])
        self.tops = [client.project, client.folder / "local"]
        self.project, self.local = (top / below for top in self.tops)
        self.make_project(below)
        shutil.copytree(*self.tops, symlinks=True)
        # The agent's files that the peer never got, and all that the agent has.
        self.withheld, self.on_host = set(), self.git_sees(self.project)

    def name(self):
        self.count += 1
        return f"{self.rng.choice(FOLDERS)}f{self.count}{self.rng.choice(ENDINGS)}"

    def text(self, lines=6):
        return "".join(f"line-{self.rng.getrandbits(64):016x}\n" for _ in range(lines))

    def rules(self):
        patterns = self.rng.sample(PATTERNS, self.rng.randint(0, 3))
        return "".join(f"{self.rng.choice(['', '', '', '!'])}{pattern}\n" for pattern in patterns)

    def make_project(self, below):
        git, rng, top = self.client.git, self.rng, self.tops[0]
        files = {self.name(): self.text() for _ in range(14)} | {"inner/first": "", "first": ""}
        write_tree(self.project, files)
        git("init", "-q")
        git("config", "core.ignoreCase", rng.choice(["true", "false"]))
        self.outside = [".git/info/exclude", "../home/.config/git/ignore"]
        self.outside += [".gitignore", "top/.gitignore"][: len(below.split("/")) if below else 0]
        self.nested = rng.random() < 0.4
        self.tracked = [name for name in rng.sample(sorted(files), 6) if "inner/" not in name]
        git("add", "-f", "first", *self.tracked, cwd=self.project)
        if self.nested:
            git("init", "-q", cwd=self.project / "inner")
            self.outside.append(os.path.join(below, "inner/.git/info/exclude"))
        write_tree(top, {place: self.rules() for place in self.outside})
        write_tree(self.project, {f"{at}.gitignore": self.rules() for at in rng.sample(FOLDERS, 3)})
        if rng.random() < 0.3:
            write_tree(self.project, {"src/gen/.gitignore": "*\n"})

    def git_sees(self, folder):
        listed = self.client.git("ls-files", "-zco", "--exclude-standard", cwd=folder).decode()
        seen = set()
        for name in set(listed.split("\0")) - {""}:
            if name.endswith("/"):
                seen |= {name + inner for inner in self.git_sees(folder / name)}
            elif os.path.lexists(folder / name):
                seen.add(name)
        return seen

    def is_free(self, path):
        """The agent can't know of a file that stays home."""
        return path in self.on_host or not any(
            os.path.lexists(top / path) for top in (self.local, self.project)
        )

    def action(self):
        """Returns a command, and the paths that it makes."""
        rng, new, text = self.rng, self.name(), self.text()
        files = [path for path in sorted(self.on_host) if not is_rules(path)]
        files = [path for path in files if not (self.local / path).is_symlink()]
        kinds = ["add", "build", "cache", "rules", "rules", "restore"]
        kinds += ["edit", "delete", "link", "move", "move", "move", "move folder"] * bool(files)
        kind, old = rng.choice(kinds), rng.choice(files or [None])
        if kind == "rules" and self.is_free(place := f"{rng.choice(FOLDERS)}.gitignore"):
            return f"printf '%s' '{self.rules()}' {rng.choice(['>', '>>'])} {place}", [place]
        gone = [path for path in self.tracked if not os.path.lexists(self.project / path)]
        if kind == "restore" and gone and self.is_free(place := rng.choice(gone)):
            return f"rm -f {place}; printf '{text}' > {place}", [place]
        if kind == "build":
            made = [self.name() for _ in range(rng.choice([3, 25]))]
            return "; ".join(f"printf '{self.text(1)}' > {path}" for path in made), made
        if kind == "cache":
            made = [f"cache{self.count}/{name}" for name in (".gitignore", "x")]
            return f"echo '*' > {made[0]}; printf '{text}' > {made[1]}", made
        if kind == "edit":
            return f"printf '{self.text(1)}' >> {old}", []
        if kind == "delete":
            return f"rm {old}", []
        if kind == "link":
            return f"ln -s {old} {new}", [new]
        if kind == "move folder" and (folder := os.path.dirname(old)) not in ("", "inner"):
            inside = read_tree(self.local / folder)
            if {f"{folder}/{path}" for path in inside} <= self.on_host:
                made = [f"to{self.count}/{path}" for path in inside]
                return f"rm -rf to{self.count}; mv {folder} to{self.count}", made
        if kind == "move":
            new = rng.choice([new] * 7 + [f"gone{self.count}/git~1/x"])
            move = rng.choice([f"mv {old} {new}", f"cp {old} {new}; rm {old}"])
            then = ["true", "true", f"printf '{self.text(1)}' >> {new}", f"ln -s {new} {old}"]
            then += [f"sed -i '1i new{self.count}' {new}", f"printf '{text}' > {old}"]
            then += [f"truncate -s 200K {new}"]
            return f"{move}; {rng.choice(then)}", [new]
        return f"printf '{text}' > {new}", [new]

    def turn(self, *arguments):
        script = ["set -e"]
        for _ in range(self.rng.randint(1, 5)):
            command, made = self.action()
            folders = " ".join(sorted({f"./{os.path.dirname(path)}" for path in [*made, ""]}))
            command = f"mkdir -p {folders}; {command}"
            subprocess.run(["sh", "-ec", command], cwd=self.local, check=True)
            script.append(command)
            self.on_host = {p for p in self.on_host | {*made} if os.path.lexists(self.local / p)}
            self.withheld |= {*made}
        print(*script, sep="\n")
        result = self.client.run("\n".join(script), *arguments, cwd=self.project)
        changes, omitted = changes_of(result), omitted_of(result)
        print(changes, omitted)
        self.withheld = (self.withheld - set(changes)) & self.on_host
        return changes, omitted

    def unapplied_turns(self, first):
        """Returns the names that were omitted for another reason than a rule."""
        named, returned = set(), read_tree(self.project)
        for number in range(self.rng.choice([1, 1, 2, 3])):
            before = set(self.on_host)
            changes, omitted = self.turn(*([] if first and number == 0 else ["--continue"]))
            local, seen = read_tree(self.local), self.git_sees(self.local)
            named |= {path for path, reason in omitted.items() if "ignored" not in reason}
            for path in (self.on_host - before) - set(changes):
                assert covers(omitted, path) or path in returned, f"{path} is hidden and unnamed"
            for path in {path for path in changes if changes[path] == "added"} - seen:
                moved = lines_of({path: local.get(path)}) & lines_of(returned)
                unlined = not lines_of({path: local.get(path)})
                assert moved or unlined or path in returned, f"{path} is ignored and came back"
            returned |= {f"{path} {number}": local.get(path) for path in changes}
            returned |= {path: None for path in changes if path not in returned}
            # A file that now differs would take the difference to a name that was never told.
            if any("kept" in omitted[path] for path in omitted if path in local):
                break
        return named

    def apply_and_compare(self, named):
        had = lines_of(read_tree(self.project))
        self.client.cli("apply", cwd=self.project)
        project, local = read_tree(self.project), read_tree(self.local)
        assert had & lines_of(local) <= lines_of(project)
        if any(is_rules(path) and project.get(path) != local.get(path) for path in named):
            return False
        seen = self.git_sees(self.project)
        for path in seen | self.git_sees(self.local):
            assert project.get(path) == local.get(path) or covers(named, path), path
        # What was named is settled, in the peer's favour.
        for path in {*project, *local}:
            if covers(named, path) and project.get(path) != local.get(path):
                (self.local / path).unlink(missing_ok=True)
                write_tree(self.local, {path: project[path]} if path in project else {})
                self.withheld.discard(path)
        return True

    def change_rules_at_home(self):
        place, rules = self.rng.choice(self.outside), self.rules()
        print("at home:", place, rules.split())
        for top in self.tops:
            write_tree(top, {place: rules})


def covers(names, path):
    return any(path == name or name.endswith("/") and path.startswith(name) for name in names)


@pytest.mark.parametrize("seed", range(int(os.environ.get("GUESTROOM_SEEDS", 12))))
def test_apply_leaves_what_a_local_agent_would(stranger, small_host, seed):
    trial = Trial(stranger.join(small_host.invite(uuid.uuid4().hex[:12]).invite), seed)
    for number in range(3):
        if not trial.apply_and_compare(trial.unapplied_turns(first=number == 0)):
            break
        if trial.rng.random() < 0.5:
            trial.change_rules_at_home()
        trial.on_host = trial.git_sees(trial.project) | trial.withheld
