"""Turns over a link like a real peer's, beside `rsync -z` over an open SSH connection."""

import base64
import random
import statistics
import subprocess
import time

from bench import projects
from bench.by_hand import over_ssh
from bench.stage import EDIT, Client, copy_project, running_host, timed
from support.client import await_line
from support.link import Link, Traffic

WAN = {"round_trip": 0.080, "bytes_per_second": 20_000_000 // 8}
LOCK_FILE_BYTES = 7_600_000
# Longer than TCP's window stays open, as between a person's turns.
PAUSE_SECONDS = 0.5

# What the user does, and then the agent.
LARGE_FILE_TURNS = {
    "a line added to a 7.6 MB lock file on each side": ("sed -i '999i mine' a", "echo theirs >> a"),
    "the user moves it": ("mv a b", "true"),
    "the agent moves it": ("true", "mv b a"),
    "the user runs `chmod` on it": ("chmod +x a", "true"),
    "the agent runs `chmod` on it": ("true", "chmod -x a"),
    "the user deletes a copy of it": ("rm copy", "true"),
    "the agent deletes it": ("true", "rm a"),
}


def lock_file():
    bits, text = random.Random(1), bytearray()
    while len(text) < LOCK_FILE_BYTES:
        name, version = f"package-{bits.getrandbits(32):x}", f"1.{bits.randrange(30)}.0"
        text += (
            f'    "node_modules/{name}": {{\n      "version": "{version}",\n'
            f'      "resolved": "https://registry.example/{name}/-/{name}-{version}.tgz",\n'
            f'      "integrity": "sha512-{base64.b64encode(bits.randbytes(64)).decode()}",\n'
            '      "dev": true,\n      "license": "MIT"\n    },\n'
        ).encode()
    return text


class Ways:
    """Each way has a copy of the project, and does the same to it."""

    def __init__(self, host, link, by_hand):
        self.host, self.link, self.by_hand = host, link, by_hand
        self.client = Client(host, link.url)

    def check_out(self, source):
        self.ours, self.theirs = copy_project(source, self.host), copy_project(source, self.host)

    def measure(self, link, project, by_user, turn):
        timed(by_user, shell=True, cwd=project)
        time.sleep(PAUSE_SECONDS)
        return link.measure(turn)

    def turn(self, by_user, by_agent):
        room = self.theirs.with_name("room")
        run = ("run", "shell", by_agent, "--apply")
        return (
            self.measure(self.link, self.ours, by_user, lambda: self.client.cli(self.ours, *run)),
            self.measure(
                self.by_hand.link,
                self.theirs,
                by_user,
                lambda: self.by_hand.with_rsync(self.theirs, room, "-z", by_agent),
            ),
        )

    def chat_turns(self, by_user, count):
        command = [self.client.program, "chat", "shell", "--apply"]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=self.client.env, cwd=self.ours, **pipes) as chat:

            def turn():
                chat.stdin.write(f"{EDIT}\n".encode())
                chat.stdin.flush()
                await_line(chat.stderr, "Applied")

            turns = [self.measure(self.link, self.ours, by_user, turn) for _ in range(1 + count)]
            chat.communicate()
        return turns[1:]

    def check_alike(self):
        timed(["diff", "-r", "--no-dereference", self.ours, self.theirs])


def median(turns):
    return Traffic(*map(statistics.median, zip(*turns)))


def row(name, ours, theirs):
    def show(turn):
        kilobytes = (turn.up + turn.down) / 1000
        return f"{turn.round_trips:g}", f"{kilobytes:,.1f} kB", f"{turn.seconds:.2f} s"

    ratio = (ours.up + ours.down) / (theirs.up + theirs.down)
    return {
        "80 ms, 20 Mbit/s": name,
        **dict(zip(("round trips", "bytes", "time"), show(ours))),
        **dict(zip(("by hand: round trips", "bytes ", "time "), show(theirs))),
        "bytes, as a ratio": f"**{ratio:.2g}**",
        "faster": f"**{theirs.seconds / ours.seconds:.1f} ×**",
    }


def on_a_project(ways, name, repeat):
    source, by_user = projects.path_of(name), "echo x >> edited-by-user.txt"
    ways.check_out(source)
    yield row(f"a first turn on {projects.NAMES[name]}", *ways.turn("true", EDIT))
    ours, theirs = map(median, zip(*(ways.turn(by_user, EDIT) for _ in range(repeat))))
    ways.check_alike()
    yield row("a later turn", ours, theirs)
    yield row("a later turn in `chat`", median(ways.chat_turns(by_user, repeat)), theirs)
    ways.check_out(source)
    yield row("a second checkout", *ways.turn(by_user, EDIT))
    ways.check_alike()


def on_a_large_file(ways):
    source = ways.host.folder / "large"
    source.mkdir()
    for name in ("a", "copy"):
        (source / name).write_bytes(lock_file())
    ways.check_out(source)
    ways.turn("true", "true")
    for name, commands in LARGE_FILE_TURNS.items():
        yield row(name, *ways.turn(*commands))
        ways.check_alike()


def measure(options):
    """On the first of the projects."""
    with running_host() as host, over_ssh(host.folder, **WAN) as by_hand:
        with Link(host.url, **WAN) as link:
            yield from on_a_project(Ways(host, link, by_hand), options.projects[0], options.repeat)
            yield from on_a_large_file(Ways(host, link, by_hand))
