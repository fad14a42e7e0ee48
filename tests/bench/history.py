"""Bytes that "review my branch against main" sends, with and without a repository's history."""

import subprocess

from bench.stage import Client, running_host, timed
from bench.wire import SLOW
from support.host import ROOT
from support.link import Link

REVIEW = "git log --oneline main..; git diff main..."


def _git(folder, *arguments):
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def _commit(project, line):
    with open(project / "reviewed.txt", "a") as file:
        print(line, file=file)
    _git(project, "add", "reviewed.txt")
    _git(project, "commit", "-qm", line)


def _check_out_a_branch(repository, project):
    _git(project.parent, "clone", "-q", "--single-branch", repository, project)
    _git(project, "checkout", "-qB", "main")
    _git(project, "checkout", "-qb", "to-review")
    _commit(project, "A change to review")


def measure(options):
    for history in ("none", "50", "all"):
        with running_host() as host, Link(host.url, **SLOW) as link:
            project = host.folder / "project"
            _check_out_a_branch(options.repository or ROOT, project)
            commits = int(_git(project, "rev-list", "--count", "main"))
            client = Client(host, link.url)
            command = [client.program, "run", "shell", REVIEW, "--history", history, "--continue"]

            def turn():
                sent = link.measure(lambda: timed(command, env=client.env, cwd=project))
                return f"{sent.up / 1000:,.1f} kB, {sent.seconds:.2f} s"

            row = {f"`--history`, of {commits:,} commits": history, "first turn": turn()}
            _commit(project, "One more")
            yield row | {"after one more commit": turn(), "with nothing new": turn()}
