"""Whole turns, from the client's start to its exit, taking turns with the other ways."""

import collections
import os
import statistics
import subprocess
import time

from bench import projects
from bench.by_hand import over_ssh
from bench.stage import EDIT, Client, copy_project, median_ms, running_host, timed, times_faster
from support.host import clean_environment

SRT = "@anthropic-ai/sandbox-runtime"
SRT_VERSION = "0.0.84"


def sample(samples, name, measure):
    os.sync()
    samples[name].append(measure())


def after_an_edit(project, turn):
    with (project / "edited-by-user.txt").open("a") as file:
        file.write("x")
    return turn()


def sample_project(name, repeat):
    samples = collections.defaultdict(list)
    with running_host() as host, over_ssh(host.folder) as by_hand:
        host.cli("limit", "--disk-bytes", "none")
        local = copy_project(projects.path_of(name), host)
        for number in range(repeat):
            room, client = host.folder / f"rsync{number}", Client(host)
            sample(samples, "tar", lambda: by_hand.with_tar(local, host.folder / f"tar{number}"))
            sample(samples, "rsync", lambda: by_hand.with_rsync(local, room))
            sample(samples, "first", lambda: client.turn(local))

        for _ in range(3 * repeat):
            sample(samples, "later", lambda: after_an_edit(local, lambda: client.turn(local)))
            sample(
                samples,
                "again",
                lambda: after_an_edit(local, lambda: by_hand.with_rsync(local, room)),
            )
    return samples


def on_projects(options):
    for name in options.projects:
        samples = sample_project(name, options.repeat)
        best = min(("tar", "rsync"), key=lambda way: statistics.median(samples[way]))
        yield {
            "project": projects.describe(name),
            "first turn": median_ms(samples["first"]),
            "by hand": f"{median_ms(samples[best])} ({best})",
            "faster": times_faster(samples["first"], samples[best]),
            "later turn": median_ms(samples["later"]),
            "by hand (rsync)": median_ms(samples["again"]),
            "faster ": times_faster(samples["later"], samples["again"]),
        }


def chat_turn(chat, project):
    """Seconds from the message to the end of its apply."""
    edited = project / "edited-by-agent.txt"
    before = edited.read_text() if edited.exists() else ""
    start = time.perf_counter()
    chat.stdin.write(f"{EDIT}\n".encode())
    chat.stdin.flush()
    assert any(b"Applied" in line for line in chat.stdout)
    seconds = time.perf_counter() - start
    assert edited.read_text() == before + "edited\n"
    return seconds


def in_chat(options):
    for name in options.projects:
        samples = collections.defaultdict(list)
        with running_host() as host, over_ssh(host.folder) as by_hand:
            host.cli("limit", "--disk-bytes", "none")
            local, room = copy_project(projects.path_of(name), host), host.folder / "rsync"
            by_hand.with_rsync(local, room)
            command = [host.program, "chat", "shell", "--apply", "--require-kernel"]
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.STDOUT,
            }
            with subprocess.Popen(command, cwd=local, env=Client(host).env, **pipes) as chat:
                ways = {
                    "chat": lambda: chat_turn(chat, local),
                    "rsync": lambda: by_hand.with_rsync(local, room),
                }
                chat_turn(chat, local)
                for _ in range(3 * options.repeat):
                    for way, turn in ways.items():
                        sample(samples, way, lambda: after_an_edit(local, turn))
        yield {
            "project": projects.NAMES[name],
            "later turn in `chat`": median_ms(samples["chat"]),
            "by hand (rsync)": median_ms(samples["rsync"]),
            "faster": times_faster(samples["chat"], samples["rsync"]),
        }


def against_build(options):
    """The same turns beside those of another build, such as the last release."""
    for name in options.projects:
        samples = collections.defaultdict(list)
        with running_host() as ours, running_host(program=options.other) as other:
            sides = {}
            for side, host in (("ours", ours), ("other", other)):
                host.cli("limit", "--disk-bytes", "none")
                sides[side] = host, copy_project(projects.path_of(name), host)
            for _ in range(options.repeat):
                for side, (host, local) in sides.items():
                    client = Client(host)
                    sample(samples, ("first", side), lambda: client.turn(local))
                    for _ in range(3):
                        sample(
                            samples,
                            ("later", side),
                            lambda: after_an_edit(local, lambda: client.turn(local)),
                        )
        for turn in ("first", "later"):
            this, that = samples[turn, "ours"], samples[turn, "other"]
            yield {
                "project": projects.NAMES[name],
                "turn": turn,
                "this build": median_ms(this),
                "the other": median_ms(that),
                "time, as a ratio": f"**{statistics.median(this) / statistics.median(that):.2f}**",
            }


def install_srt():
    folder = projects.CACHE / f"srt-{SRT_VERSION}"
    program = folder / "node_modules" / ".bin" / "srt"
    if not program.exists():
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
        subprocess.run([*command, f"{SRT}@{SRT_VERSION}"], check=True)
    return program


def on_nothing(options):
    srt, samples = install_srt(), collections.defaultdict(list)
    with running_host() as host:
        for number in range(4 * options.repeat):
            project, client = host.folder / f"empty{number}", Client(host)
            project.mkdir()
            there = {"cwd": project, "env": clean_environment(host.home)}
            sample(samples, "srt", lambda: timed([srt, "true"], **there))
            sample(samples, "ours", lambda: client.turn(project))
    yield {
        "a first turn on an empty project": median_ms(samples["ours"]),
        f"`srt true` ({SRT_VERSION})": median_ms(samples["srt"]),
        "faster": times_faster(samples["ours"], samples["srt"]),
    }
