"""`guestroom chat`, on a pseudo-terminal, in tmux and from a pipe."""

import json
import os
import shutil
import signal
import stat

import pytest

from support.client import Client, Pause, await_line
from support.link import Link
from support.live import jailed, share_live_stub
from support.offline import offline
from support.real_agents import INSTALLED, lending, told
from support.terminal import ALT_ENTER, CTRL_C, CTRL_D, UP, Terminal, Tmux, chatting, pasted
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]
pytestmark = pytest.mark.concurrent

OPTIONS = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}]
COLOUR = {"question": "Which colour?", "header": "Colour", "options": OPTIONS}
ASK = f"answer = ask('AskUserQuestion', questions=[{COLOUR}]).get('updatedInput')"


@pytest.fixture
def guest(stranger, host):
    """Has joined a host of its own, whose `claude` takes Python for a prompt."""
    share_live_stub(host)
    with Link(host.url) as link:
        stranger.link = link
        yield stranger.join(host.cli_json("invite", "guest", "--url", link.url)["invite"])


def prompts(client):
    files = sorted(client.memory().glob("runs/*.request.json"), key=lambda f: f.stat().st_mtime_ns)
    return [client.json("show", file.name.split(".")[0])["prompt"] for file in files]


def test_edits_are_read_applied_undone_and_discarded_and_the_peers_own_are_sent(client):
    client.write({"a.txt": "one\n"})
    with chatting(client, "shell") as chat:
        assert chat.greeting.startswith("shell on ") and "kernel isolation" in chat.greeting
        chat.command("/diff", "this conversation has no edits yet")
        assert "2 changes" in chat.turn("echo two >> a.txt; echo new > 'b c.txt'")
        # Another conversation's run is now the project's latest.
        client.run("touch other.txt")
        assert "+two" not in chat.command(r"/diff b\ c.txt", "+new")
        chat.command("/apply a.txt", "Applied 1 change")
        assert client.tree() == {"a.txt": b"one\ntwo\n"}
        chat.command("/undo", "Took the apply back")
        chat.command("/discard 'b c.txt'", "Discarded 1 change")
        client.write({"mine.txt": "my own\n"})
        shown = chat.turn("cat a.txt mine.txt; ls | wc -l")
        assert "one\ntwo\nmy own\n2\n" in shown
        chat.enter("/apply -p", "[y,n")
        chat.command("y", "Applied 1 change")
        chat.enter("/cost", "2 turns: 0 tokens in")
        chat.enter("/exit", "--resume")
        assert chat.wait() == 0 and "not applied yet.\n" not in chat.shown
    assert client.tree() == {"a.txt": b"one\ntwo\n", "mine.txt": b"my own\n"}


def test_a_message_may_have_many_lines_and_comes_back_from_the_history(client):
    short, long = ": é 漢字\n: \ttab", "".join(f": {n} {'x' * 90}\n" for n in range(300))
    with chatting(client, "shell", env={"LANG": "C", "LC_ALL": "C"}) as chat:
        chat.turn(pasted(short))
        chat.turn(f": one{ALT_ENTER}: two\\\r: 漢x\x7f\x7fé")
        chat.press(": never sent" + CTRL_C)
        assert "[text #1: 300 lines]" in chat.turn(pasted(long))
        chat.press(CTRL_D)
        assert chat.wait() == 0
    with chatting(client, "shell", "--continue") as chat:
        assert "Going on after: : 0 xxx" in chat.greeting
        chat.turn(UP + ": more")
        chat.turn("\x12one")
    typed = ": one\n: two\n: é"
    assert prompts(client) == [short, typed, long, long + ": more", typed]
    assert stat.S_IMODE((client.memory() / "typed.json").stat().st_mode) == 0o600


def test_ctrl_c_ends_the_turn_and_keeps_its_edits_and_the_chat(client, common_host):
    with chatting(client, "shell") as chat:
        for number in (1, 2):
            chat.enter(f"touch kept-{number}; {Pause(common_host)}", "\nready")
            chat.enter("touch unwanted", "waits for the end of this turn")
            chat.press("echo dra" + CTRL_C)
            assert "Not sent: touch unwanted" in chat.expect("Cancelled after")
            assert "\ndraft\n" in chat.turn("ft")
        assert "\nkept-1\nkept-2\n" in chat.turn("ls -d kept* unwanted 2>&-; true")


def test_what_is_typed_during_a_turn_waits_in_order_and_a_failure_ends_nothing(client, common_host):
    pause = Pause(common_host)
    with chatting(client, "shell") as chat:
        chat.enter(f"{pause}; exit 3", "\nready")
        chat.enter("echo made > a.txt\r/apply\r/help", "/discard [PATH...]")
        pause.end()
        chat.expect("Failed after")
        chat.expect("Applied 1 change")
    assert client.tree() == {"a.txt": b"made\n"}


def test_one_process_takes_the_turns_is_steered_and_ends_with_the_chat(guest, host):
    with chatting(guest, "claude") as chat:
        chat.enter("first = process; say('listening'); answer = listen(); say(answer.upper())")
        chat.expect("\nlistening")
        assert "has read:  mind the walrus" in chat.enter("mind the walrus", "MIND THE WALRUS")
        chat.expect("Succeeded after")
        connections = guest.link.connections
        assert "\nTrue" in chat.turn("say(str(first == process))")
        # The attach stream may have come late.
        assert guest.link.connections - connections <= 1 and jailed(host)
        chat.press(CTRL_D)
        assert chat.wait() == 0 and not jailed(host)


def test_a_question_takes_a_number_or_is_skipped(guest):
    with chatting(guest, "claude") as chat:
        chat.enter(ASK, "Which colour?\n  1. Red  Warm\n  2. Blue  Cold\n")
        chat.await_prompt("? ")
        assert '"Which colour?": "Blue"' in chat.turn("2")
        chat.enter(ASK, "/skip leaves it")
        assert "answer: left to the agent" in chat.turn("/skip")
        chat.enter("say(ask('Write', file_path='/etc/x')['behavior'])", "2. Deny")
        chat.enter("sure", "Allow, Deny")
        assert "\nallow" in chat.turn("1")


def test_commands_are_completed_and_checked_and_other_commands_are_the_agents(guest, host):
    host.cli("share", "claude", "--models", "small,large")
    (guest.home / "my log.txt").write_text("a log\n")
    with chatting(guest, "claude") as chat:
        chat.enter("/attach missing.txt", "error: ")
        chat.enter("/att\t~/my\t", "With your next message: my log.txt")
        chat.enter("/model huge", "choose among small, large")
        chat.enter("/model large", "The model is large.")
        chat.enter("/aply", "did you mean /apply?")
        chat.enter("/detach", "Nothing is attached.")
        assert "LARGE" in chat.turn("say(str(arguments).upper())")
        # To this stub, both are syntax errors.
        chat.enter("/compact", "Failed after")
        chat.enter("//cost", "Failed after")
    assert prompts(guest)[1:] == ["/compact", "/cost"]


def test_a_lost_connection_and_a_restarted_host_are_mended(guest, host):
    pause = Pause(host)
    with chatting(guest, "claude") as chat:
        chat.enter(f"first = process; say('begun'); os.system({f'({pause}) >&-'!r})", "\nbegun")
        wait_until(lambda: list(host.state.glob(f"workspaces/*/*/{pause.name}")), "the pause")
        guest.link.cut()
        chat.expect("Lost the connection")
        pause.end()
        chat.expect("Succeeded after")
        chat.turn("open('a.txt', 'w').write('kept')")
        connections = guest.link.connections
        guest.link.cut()
        wait_until(lambda: guest.link.connections > connections, "the attach stream")
        assert "\nTrue" in chat.turn("say(str(first == process))")
        host.stop()
        chat.enter("say(open('a.txt').read().upper())", "Lost the connection")
        guest.link.target = ("127.0.0.1", int(host.start().url.rpartition(":")[2]))
        chat.expect("KEPT")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_leaves_the_terminal_as_it_was(client, common_host, number):
    with chatting(client, "shell") as chat:
        chat.enter(f"touch kept; {Pause(common_host)}", "\nready")
        assert chat.settings() != chat.found
        chat.process.send_signal(number)
        assert chat.wait() == (-number if number == signal.SIGQUIT else 128 + number)
        assert chat.settings() == chat.found
        assert chat.raw.rindex(b"\x1b[?2004l") > chat.raw.rindex(b"\x1b[?2004h")
    if number == signal.SIGQUIT:
        client.cli("cancel")
    assert "kept" in client.cli("diff").said


def test_closing_the_window_cancels_the_turn_and_keeps_the_draft(client, common_host):
    with chatting(client, "shell") as chat:
        chat.enter(f"touch kept; {Pause(common_host)}", "\nready")
        chat.press("echo half a thought")
        chat.await_prompt("> echo half a thought")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), chat.ours)
        chat.process.wait(60)
    assert client.json("show")["status"] == "cancelled"
    with chatting(client, "shell", "--continue") as chat:
        assert "\nhalf a thought\nkept\n" in chat.turn(UP + "; ls kept")


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_a_draft_stays_below_the_answer_and_outlives_ctrl_z(client, common_host):
    pause, draft = Pause(common_host), "echo " + "漢字" * 15 + " é"
    client.write({"script": f"{pause}; printf 'one '; sleep 0.1; echo two"})
    with Tmux(client, 40, 20) as tmux:
        tmux.type("stty -g > ../found; guestroom chat shell 'sh script'", "Enter")
        tmux.expect("ready")
        tmux.type(draft)
        tmux.expect(" é")
        pause.end()
        screen = tmux.expect("Succeeded after")
        assert "ready\none two\nSucceeded" in screen
        tmux("send-keys", "C-z")
        tmux.expect("Stopped")
        tmux.type("stty -g | cmp - ../found && echo as-$((1+1))-found; fg", "Enter")
        tmux.expect("as-2-found")
        tmux.expect("> echo")
        tmux.type("!", "Enter")
        screen = tmux.expect("Succeeded after", times=2)
        assert screen.count("> echo") == 1 and f"\n{draft[5:]}!\n" in screen


def test_a_pipe_gives_a_message_a_line_and_a_failure_shows_in_the_exit_code(client):
    lines = "\ufeffecho one > a.txt\r\n\necho two\\\necho three\n/apply\n/cost"
    done = client.cli("chat", "shell", "echo zero", input=lines.encode())
    assert done.stdout.startswith(b"zero\ntwo\nthree\nApplied") and b"3 turns" in done.stdout
    assert client.tree() == {"a.txt": b"one\n"} and "\x1b" not in done.said
    done = client.cli("chat", "shell", "--apply", input=b"false\ntouch b.txt\n", code=1)
    assert "b.txt" in client.tree()
    assert "does not share" in client.cli("chat", "nobody", code=1).said


def test_an_interrupt_ends_a_chat_that_reads_a_pipe(client, common_host):
    with client.start("chat", "shell") as chat:
        chat.stdin.write(f"{Pause(common_host)}\necho later\n".encode())
        chat.stdin.flush()
        await_line(chat.stdout, "ready")
        chat.send_signal(signal.SIGINT)
        assert chat.wait(60) == 130 and b"later" not in chat.stdout.read()


def test_a_dumb_terminal_gets_plain_lines_and_questions(guest):
    with chatting(guest, "claude", env={"TERM": "dumb"}) as chat:
        chat.enter(ASK, "/skip leaves it")
        assert '"Which colour?": "Red"' in chat.turn("red")
        chat.await_prompt()
        chat.press(CTRL_D)
        assert chat.wait() == 0 and b"\x1b" not in chat.raw


def test_an_older_host_gets_plain_turns_and_no_event_controls_the_terminal(stranger, fake_host):
    odd = "\x1b]0;title\x07\x9b2J"
    choices = [{"label": odd, "description": odd}]
    fake_host.events = [
        ("plan", {"entries": [{"text": odd, "status": "completed"}, {"text": "Test"}, None]}),
        ("question", {"id": odd, "text": odd, "choices": choices}),
        ("question", {}),
        ("answer", {"text": odd}),
        ("input", {"text": odd}),
        ("text", {"text": odd}),
    ]
    with chatting(stranger, "shell") as chat:
        assert "older guestroom" in chat.greeting
        assert "  [ ] Test\n" in chat.turn("true")
        assert chat.shown.count("title") == 7
        assert not any(control in chat.raw for control in (b"\x1b]", b"\x07", "\x9b".encode()))
    (body,) = [json.loads(body) for _, path, _, body in fake_host.requests if path == "/v1/runs"]
    assert not {"live", "questions"} & set(body)


def test_a_plain_run_shows_plans_and_messages(stranger, fake_host):
    states = {"Read": "completed", "Fix": "in_progress", "Test": "pending"}
    entries = [{"text": text, "status": status} for text, status in states.items()]
    fake_host.events = [("plan", {"entries": entries}), ("input", {"text": "Use pytest"})]
    shown = stranger.cli("run", "shell", "true").stderr.decode()
    assert "  [x] Read\n  [>] Fix\n  [ ] Test\n  the agent has read:  Use pytest\n" in shown


@offline
@pytest.mark.real_cli
@pytest.mark.slow
@INSTALLED
def test_the_real_claude_code_asks_edits_is_interrupted_and_runs_a_projects_command(tmp_path):
    ask = {"tool": {"name": "AskUserQuestion", "input": {"questions": [COLOUR]}}}
    write = {"write": {"path": "hello.txt", "content": "hello\n"}}
    with lending("claude", ask, write, {"say": "Wrote it."}) as (peer, model):
        client = Client(tmp_path).join(peer.invite)
        client.write({".claude/commands/greet.md": "Say good morning to $ARGUMENTS."})
        with Terminal(client, "chat", "claude", "Think of a heron") as chat:
            chat.expect("/skip leaves it")
            shown = chat.turn("Teal, please")
            assert "> Write" in shown and "Wrote it." in shown and "Teal, please" in told(model)
            chat.command("/apply", "Applied 1 change")
            model.script = [{"say": "Never said.", "stall_after": 1}]
            chat.enter("Take long")
            wait_until(lambda: "Take long" in told(model), "the model call")
            chat.press(CTRL_C)
            chat.expect("Cancelled after")
            model.script = [{"say": "Still here."}]
            chat.turn("/greet Ada")
            assert "Say good morning to Ada." in told(model)
            model.requests.clear()
            (client.folder / "build.log").write_text("It broke.")
            chat.enter("/attach ../build.log", "With your next message")
            assert "Still here." in chat.turn("And now?") and "Think of a heron" in told(model)
            assert "build.log" in told(model)
            chat.enter("/attach", "name a file")
            chat.enter("/cost", "4 turns: ")
        assert client.tree()["hello.txt"] == b"hello\n"
