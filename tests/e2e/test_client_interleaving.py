"""Runs, applies, discards, undos, the peer's own edits and kills, in any order, against a model.

A file has three lines that change, far enough apart to be three hunks, and each write puts a new
number in one. A version of a file is its three numbers, or None if it does not exist.
GUESTROOM_SEEDS=N sets how many seeds the long test tries.
"""

import itertools
import json
import os
import random
import re
import shlex
import signal
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.client import Pause
from support.jails import linux_only
from support.preload import preloading
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]
pytestmark = linux_only

PATHS = ["a", "b", "d/c", "d/e f", "g/h/i"]
CONFLICT = object()


def text_of(version):
    fillers = ["".join(f"{part}.{line}\n" for line in range(7)) for part in range(3)]
    return "".join(f"={number}\n{filler}" for number, filler in zip(version, fillers))


def merged(base, yours, theirs):
    if yours in (base, theirs) or theirs == base:
        return theirs if yours == base else yours
    if not all(isinstance(version, tuple) for version in (base, yours, theirs)):
        return CONFLICT
    numbers = tuple(map(merged, base, yours, theirs))
    return CONFLICT if CONFLICT in numbers else numbers


def differences(before, after):
    pairs = {path: (before.get(path), after.get(path)) for path in PATHS}
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def side(edits, index):
    return {path: pair[index] for path, pair in edits.items()}


def numbers_in(versions):
    return {number for version in versions for number in version or ()}


@dataclass(eq=False)
class Run:
    """`edits` maps a path to its versions before and after. `view` is what the agent must find."""

    view: dict
    edits: dict
    base: "Run | None"
    pause: Pause | None = None
    id: str = ""
    state: str = "running"
    # Discarded edits are kept only until the next run starts.
    is_kept: bool = True
    next: "Run | None" = field(default=None, repr=False)


class World:
    def __init__(self, client, host, killer, seed):
        self.client, self.host, self.killer = client, host, killer
        self.rng, self.numbers = random.Random(seed), itertools.count(1)
        self.project, self.runs, self.applies = dict.fromkeys(PATHS), [], []
        self.ever_in_project, self.discarded = set(), set()
        for _ in range(3):
            self.edit_by_hand()

    def changed(self, tree):
        tree = dict(tree)
        for path in self.some(PATHS):
            if tree[path] and self.rng.random() < 0.15:
                tree[path] = None
            else:
                old = tree[path] or (None,) * 3
                tree[path] = tuple(
                    n if n and self.rng.random() < 0.5 else next(self.numbers) for n in old
                )
        return tree

    def some(self, items):
        return sorted(self.rng.sample(sorted(items), self.rng.randint(1, min(len(items), 3))))

    def pick(self, condition):
        runs = [run for run in self.runs if condition(run)]
        return self.rng.choice(runs) if runs else None

    def join(self, earlier, later):
        """An edit that the project has already is where the later one starts."""
        before = {
            path: new if self.project[path] == new else old for path, (old, new) in earlier.items()
        }
        return differences(side(later, 0) | before, side(earlier, 1) | side(later, 1))

    def call(self, *arguments, code=0, input=b"", kills=0.25):
        """Return the output, or None if the command was killed on its way."""
        at = self.rng.randint(1, 10) if self.rng.random() < kills else 0
        print(*(repr(word[:40]) for word in arguments), input, f"KILL_AT={at}")
        env = {**self.killer, "KILL_AT": str(at)}
        with self.client.start(*arguments, env=env) as process:
            stdout, stderr = process.communicate(input, timeout=120)
        assert process.returncode in (code, -signal.SIGKILL), stderr.decode()
        return stdout if process.returncode == code else None

    def stored(self, run):
        """Its state, and the numbers that its patch removes and adds."""
        shown = self.client.cli("diff", "--run", run.id).stdout.decode()
        lines = set(re.findall(r"^[-+]=\d+", shown, re.MULTILINE))
        return self.client.json("diff", "--run", run.id)["state"], lines

    def expected(self, run):
        lines = set()
        for before, after in run.edits.values():
            old, new = set(before or ()), set(after or ())
            lines |= {f"-={n}" for n in old - new} | {f"+={n}" for n in new - old}
        return run.state, lines

    def files(self):
        return {
            path: text_of(version).encode() for path, version in self.project.items() if version
        }

    def check(self, run=None):
        if run:
            assert self.stored(run) == self.expected(run)
        assert self.client.tree() == self.files()
        self.ever_in_project |= numbers_in(self.project.values())
        versions = [*self.project.values()]
        versions += [
            new for r in self.runs if r.state == "unapplied" for _, new in r.edits.values()
        ]
        assert not numbers_in(versions) & self.discarded

    def edit_by_hand(self):
        path = self.rng.choice(PATHS)
        self.project[path] = self.changed(self.project)[path]
        if self.project[path]:
            self.client.write({path: text_of(self.project[path])})
        else:
            (self.client.project / path).unlink(missing_ok=True)
        print("by hand:", path, self.project[path])

    def plan_run(self, last, pause=None):
        base = last if last and last.state == "unapplied" else None
        view = self.project | (side(base.edits, 1) if base else {})
        run = Run(view, differences(view, self.changed(view)), base, pause)
        script = ["grep -r '^=' . | LC_ALL=C sort", *([str(pause)] if pause else [])]
        for path, (_, after) in run.edits.items():
            write = f"mkdir -p {Path(path).parent}; printf %s {shlex.quote(text_of(after or ()))} >"
            script.append(f"{write if after else 'rm'} {shlex.quote(path)}")
        return run, ["run", "shell", "\n".join(script), *(["--resume", last.id] if last else [])]

    def began(self, run, last, id):
        run.id = id
        for other in self.runs:
            other.is_kept = other.state != "discarded"
        if last:
            last.next = run
        self.runs.append(run)

    def ended(self, run, result):
        seen = [line for line in result["answer"].splitlines() if line != "ready"]
        assert seen == sorted(f"./{path}:={n}" for path, v in run.view.items() for n in v or ())
        assert not numbers_in(run.view.values()) & self.discarded
        if run.base and run.base.state == "unapplied":
            run.edits, run.base.state = self.join(run.base.edits, run.edits), "continued"
        run.state = "unapplied" if run.edits else "unchanged"
        self.check(run)

    def conversation_to_resume(self):
        if self.rng.random() < 0.7:
            return self.pick(lambda run: not run.next and run.state != "running")

    def run(self):
        last = self.conversation_to_resume()
        run, arguments = self.plan_run(last)
        output = self.call(*arguments, "--json")
        if not output:
            listed = {run["id"] for run in self.client.json("runs", "--all")["runs"]}
            if not (new := listed - {run.id for run in self.runs}):
                return
            output = self.call("follow", "--run", new.pop(), "--json", kills=0)
        self.began(run, last, json.loads(output)["id"])
        self.ended(run, json.loads(output))

    def run_two_at_once(self):
        lasts = [self.conversation_to_resume(), None]
        plans = [self.plan_run(last) for last in lasts]
        print("two at once, one after", lasts[0] and lasts[0].id)
        processes = [self.client.start(*arguments, "--json") for _, arguments in plans]
        outputs = [process.communicate(timeout=120) for process in processes]
        assert [process.returncode for process in processes] == [0, 0], outputs
        for last, (run, _), (output, _) in zip(lasts, plans, outputs):
            self.began(run, last, json.loads(output)["id"])
            self.ended(run, json.loads(output))

    def detach(self):
        if sum(run.state == "running" for run in self.runs) < 2:
            last = self.conversation_to_resume()
            run, arguments = self.plan_run(last, Pause(self.host))
            self.began(run, last, self.call(*arguments, "--detach", kills=0).decode().strip())

    def follow(self):
        if run := self.pick(lambda run: run.state == "running"):
            wait_until(lambda: any(self.host.state.glob(f"workspaces/*/*/{run.pause.name}")))
            run.pause.end()
            arguments = ["follow", "--run", run.id, "--json"]
            self.ended(run, json.loads(self.call(*arguments) or self.call(*arguments, kills=0)))

    def choose_hunks(self, edits):
        """Return the versions that random answers lead to, and the answers."""
        halfway, answers = {}, []

        def answer(old, new):
            if old != new:
                answers.append(self.rng.choice("yn"))
            return new if old != new and answers[-1] == "y" else old

        for path, (before, after) in sorted(edits.items()):
            by_hunk = before and after
            halfway[path] = tuple(map(answer, before, after)) if by_hunk else answer(before, after)
        return halfway, "\n".join(answers).encode()

    def step(self, run, *arguments, **options):
        """Whether it took effect. After a kill, it either did or left no trace."""
        if self.call(*arguments, **options) is not None:
            return True
        return self.stored(run) != self.expected(run) or self.client.tree() != self.files()

    def apply(self):
        states = ("unapplied", "undone", "discarded")
        if not (run := self.pick(lambda run: run.state in states and run.is_kept and run.edits)):
            return
        named = self.some(run.edits) if self.rng.random() < 0.6 else []
        chosen = {path: run.edits[path] for path in named or run.edits}
        by_hunk = self.rng.random() < 0.4
        halfway, answers = self.choose_hunks(chosen) if by_hunk else (side(chosen, 1), b"")
        halfway = side(run.edits, 0) | halfway
        taken = differences(side(run.edits, 0), halfway)
        result = {path: merged(old, self.project[path], new) for path, (old, new) in taken.items()}
        conflicts = CONFLICT in result.values()
        arguments = ["apply", "--run", run.id, *named, *(["-p"] if by_hunk else [])]
        if self.step(run, *arguments, input=answers, code=int(conflicts)) and not conflicts:
            if written := differences(self.project, self.project | result):
                self.applies = [*self.applies, (run, taken, written)][-20:]
            self.project |= result
            self.discarded -= numbers_in(side(taken, 1).values())
            rest = differences(halfway, side(run.edits, 1))
            run.edits, run.state = (rest, run.state) if rest else (run.edits, "applied")
        self.check(run)

    def discard(self):
        if not (run := self.pick(lambda run: run.state == "unapplied")):
            return
        named = self.some(run.edits) if self.rng.random() < 0.7 else []
        if run.next and run.next.state == "running":
            self.call("discard", "--run", run.id, *named, code=1, kills=0)
        elif self.step(run, "discard", "--run", run.id, *named):
            dropped = numbers_in(run.edits[path][1] for path in named or run.edits)
            self.discarded |= dropped - self.ever_in_project
            run.edits = {path: pair for path, pair in run.edits.items() if path not in named}
            run.state = run.state if named and run.edits else "discarded"
        self.check(run)

    def undo(self):
        if not self.applies:
            return self.call("undo", code=1, kills=0)
        run, taken, written = self.applies[-1]
        if any(self.project[path] not in pair for path, pair in written.items()):
            return self.call("undo", code=1, kills=0)
        holder = run
        while holder.state == "continued":
            holder = holder.next
        joins = holder.state in ("unapplied", "undone")
        is_shown = joins or (holder is run and run.is_kept)
        if not self.step(holder, "undo", kills=0.25 if is_shown else 0):
            return
        self.applies.pop()
        self.project |= side(written, 0)
        if joins:
            holder.edits = self.join(taken, holder.edits)
            holder.state = holder.state if holder.edits else "unchanged"
        else:
            holder, run.edits, run.state, run.is_kept = run, taken, "undone", True
        self.check(holder)

    def play(self, steps):
        weights = {self.run: 4, self.apply: 6, self.discard: 2, self.undo: 3, self.edit_by_hand: 2}
        weights |= {self.run_two_at_once: 1, self.detach: 1, self.follow: 1}
        for action in self.rng.choices(list(weights), list(weights.values()), k=steps):
            # Undone edits are kept for 20 runs.
            if len(self.runs) < 18 or action not in (self.run, self.run_two_at_once, self.detach):
                action()
            self.check()
        while any(run.state == "running" for run in self.runs):
            self.follow()
        for run in self.runs:
            if run.state == "unapplied":
                self.check(run)


@pytest.fixture(scope="module")
def killer(tmp_path_factory):
    """Variables under which KILL_AT works."""
    return preloading("kill_at", tmp_path_factory.mktemp("killer"))


MANY = range(2, int(os.environ.get("GUESTROOM_SEEDS", 100)))


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in MANY)])
def test_nothing_is_lost_and_nothing_discarded_returns(stranger, host, killer, seed):
    host.cli("limit", "--runs-at-once", "8")
    World(stranger.join(host.invite().invite), host, killer, seed).play(50)
