"""A later turn of a live Claude Code, beside `claude -p --continue` with no guestroom.

Both call the scripted model, which answers at once, so the times are all the programs' own.
"""

import collections
import contextlib
import functools
import os
import time

from bench.stage import median_ms, running_host, timed, times_faster
from support import at_home
from support.client import Client
from support.live import Chat
from support.model import Model
from support.offline import leave_the_network
from support.peer import read_events
from support.real_agents import PROGRAMS
from support.terminal import chatting
from support.trees import write_tree

PROJECT = {"README.md": "# A heron\n"}
ANSWER = {"say": "Hello."}


def turn_at_home(folder, url, *flags):
    command, variables, _ = at_home.claude(url, "mock-model", "Say hello")
    variables |= {"HOME": str(folder), "PATH": os.environ["PATH"]}
    variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return timed([*command, *flags], cwd=folder / "project", env=variables, input=b"")


def turn_in(chat):
    """From a new connection to the result's event."""
    start = time.perf_counter()
    fields, headers = chat.fields | {"prompt": "Say hello"}, {"Accept": "text/event-stream"}
    with chat.peer.open("POST", "/v1/runs", fields, headers) as stream:
        *_, result = read_events(stream)
    assert result.data["answer"] == ANSWER["say"], result
    return time.perf_counter() - start


@contextlib.contextmanager
def typing_into_chat(host, name, in_git):
    """Yield a function that times a turn, from its first key to its last line on the terminal."""
    (host.folder / name).mkdir()
    client = Client(host.folder / name).join(host.invite(name).invite)
    client.write(PROJECT)
    if in_git:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
            client.git(*arguments)

    def turn():
        start = time.perf_counter()
        assert ANSWER["say"] in terminal.turn("Say hello")
        return time.perf_counter() - start

    with chatting(client, "claude") as terminal:
        yield turn


def measure(options):
    leave_the_network()
    samples = collections.defaultdict(list)
    with running_host() as host, Model(ANSWER) as model, contextlib.ExitStack() as chats:
        model.share(host, "claude", "--path", PROGRAMS / "claude", "--models", "mock-model")
        peer, home = host.invite(), host.folder / "at-home"
        write_tree(home / "project", PROJECT)
        usual = {"keep_home": True, "questions": True}
        ways = {
            "`guestroom chat`": chats.enter_context(typing_into_chat(host, "plain", False)),
            "the same in a git repository": chats.enter_context(
                typing_into_chat(host, "git", True)
            ),
            "a live run, by HTTP alone": functools.partial(turn_in, Chat(peer, PROJECT, **usual)),
            "an ordinary run, by HTTP alone": functools.partial(
                turn_in, Chat(peer, PROJECT, **usual, live=False)
            ),
        }
        turn_at_home(home, model.url)
        for turn in ways.values():
            turn()
        for _ in range(3 * options.repeat):
            samples["home"].append(turn_at_home(home, model.url, "--continue"))
            for name, turn in ways.items():
                samples[name].append(turn())
    for name in ways:
        yield {
            "a later turn": name,
            "through guestroom": median_ms(samples[name]),
            "`claude -p --continue`": median_ms(samples["home"]),
            "faster": times_faster(samples[name], samples["home"]),
        }
