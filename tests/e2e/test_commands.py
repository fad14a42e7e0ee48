"""The command line as a whole: help, mistakes, colour, the man page and completions."""

import json
import os
import pty
import re
import shutil
import subprocess
import termios

import pytest


@pytest.fixture
def host(make_host):
    return make_host()


def commands_in_help(host):
    return re.findall(r"^  (\w+)  ", host.cli("--help").stdout, re.MULTILINE)


def on_terminal(host, *arguments, typed=b"", **variables):
    """Return all that the command shows on a terminal. `typed` answers its first prompt."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([host.program, *arguments], env=host.env | variables, **streams):
        os.close(theirs)
        shown = b""
        try:
            while piece := os.read(ours, 4096):
                shown += piece
                if typed and shown.endswith(b": "):
                    typed = typed[os.write(ours, typed) :]
        except OSError:
            pass  # Linux's way of saying that the other side has closed.
    assert termios.tcgetattr(ours)[3] & termios.ECHO
    os.close(ours)
    return shown.decode()


def test_every_command_has_help_that_touches_no_state(host):
    names = commands_in_help(host)
    assert {"serve", "share", "doctor", "join", "run"} <= set(names)
    for name in names:
        text = host.cli(name, "--help").stdout
        assert f"Usage: guestroom {name} " in text and "--home DIR" in text
        assert text == host.cli("help", name).stdout
    assert re.fullmatch(r"guestroom \d+\.\d+\.\d+\n", host.cli("--version").stdout)
    assert not host.state.exists()


@pytest.mark.parametrize(
    "line, words",
    [
        ("", "Usage: guestroom COMMAND"),
        ("dcotor", 'did you mean "doctor"?'),
        ("frobnicate", "see `guestroom --help`"),
        ("policy --netwrok off", "did you mean --network?"),
        ("policy --network", "--network needs a value"),
        ("policy --network --shell off", "--network needs a value"),
        ("policy --network maybe", '"maybe" is neither on nor off'),
        ("policy hardend", "choose balanced, hardened"),
        ("peers --json=yes", "--json takes no value"),
        ("invite", "`guestroom invite NAME`"),
        ("invite my laptop", 'did not expect "laptop"'),
        ("limit --dollars-per-day 20 USD", "`guestroom limit [OPTIONS]`, with quotes"),
        ("discard -p", "discard has no option -p;"),
        ("share cluade", "did you mean claude?"),
        ("share off --models a", "--models needs the name"),
        ("serve --cert only.pem", "--cert and --key go together"),
        ("limit --upload-bytes 1,5GB", "is not a size"),
        ("completions tcsh", "bash, zsh or fish"),
    ],
)
def test_a_wrong_command_line_exits_2_and_names_the_mistake(host, line, words):
    done = host.cli(*line.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_with_json_a_failure_is_json_too(host):
    done = host.cli("policy", "--peer", "nobody", "--json", check=False)
    assert done.returncode == 1
    assert json.loads(done.stdout)["error"]["code"] == "not_found"


def test_home_may_come_anywhere_and_outranks_the_variable(host):
    host.cli("--home", "other", "policy", "readonly")
    assert host.cli_json("policy", "--home=other")["preset"] == "readonly"
    assert host.cli_json("policy")["preset"] == "balanced"
    assert (host.folder / "other").stat().st_mode & 0o777 == 0o700


def test_colour_is_for_terminals_without_no_color(host):
    assert "\x1b[" in on_terminal(host, "policy")
    assert "\x1b" not in on_terminal(host, "policy", NO_COLOR="1")
    assert "\x1b" not in on_terminal(host, "policy", TERM="dumb")
    assert "\x1b" not in host.cli("policy").stdout


def test_a_terminal_gets_wrapped_lines_but_whole_commands(host):
    shown = on_terminal(host, "share", "--help", NO_COLOR="1")
    assert max(map(len, shown.splitlines())) < 80
    host.start()
    shown = on_terminal(host, "doctor", NO_COLOR="1", GUESTROOM_BWRAP="/nonexistent/bwrap")
    assert "`sudo dnf install bubblewrap`" in shown
    assert all(line.count("`") % 2 == 0 for line in shown.splitlines())


def test_control_sequences_never_reach_the_terminal(host):
    shown = on_terminal(host, "revoke", "\x1b]0;title\x07\u009b2J\u202e", NO_COLOR="1")
    assert r"\x1b]0;title\x07\u009b2J\u202e" in shown
    assert not set(shown) & set("\x1b\x07\u009b\u202e")


def test_a_key_that_is_typed_is_not_shown_and_ctrl_c_gives_up(host):
    arguments = ("share", "mine", "--base-url", "http://127.0.0.1:9", "--key-file", "-")
    assert "nothing changed" in on_terminal(host, *arguments, typed=b"half\x03")
    assert host.cli_json("share")["shares"] == []
    shown = on_terminal(host, *arguments, typed=b"made-up-key\n")
    assert "Sharing mine" in shown and "made-up-key" not in shown
    assert host.cli_json("share")["shares"][0]["has_key"]


def test_output_that_can_not_be_written_is_a_failure(host):
    if not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    for arguments in (["invite", "a"], ["invite", "b", "--json"]):
        with open("/dev/full", "w") as full:
            streams = {"stdout": full, "stderr": subprocess.PIPE, "text": True}
            done = subprocess.run([host.program, *arguments], env=host.env, **streams)
        assert done.returncode == 1 and "cannot write the output" in done.stderr


def test_the_man_page_is_clean_roff_with_every_command_and_flag(host):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0"]
    page = subprocess.run(command, input=host.cli("manual").stdout, capture_output=True, text=True)
    assert (page.returncode, page.stderr) == (0, "")
    for name in commands_in_help(host):
        assert f"guestroom {name}" in page.stdout
        for flag in re.findall(r"^  (--\S+)", host.cli(name, "--help").stdout, re.MULTILINE):
            assert flag in page.stdout


# Each prints what the shell offers at the end of $LINE.
COMPLETERS = {
    "bash": 'source "$SCRIPT"; read -ra COMP_WORDS <<<"$LINE"; '
    'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _guestroom; echo "${COMPREPLY[@]}"',
    "fish": 'source "$SCRIPT"; complete -C "$LINE" | cut -f1',
    "zsh": """zmodload zsh/zpty; zpty z zsh -fi
        zpty -w z 'autoload compinit; compinit -Du; source $SCRIPT; bindkey -e; echo RE""ADY'
        zpty -r z shown '*READY*'; zpty -w z "$LINE"$'\\t\\C-aecho RES""ULT \\C-e E""ND'
        zpty -r z shown '*RESULT*END*'; echo ${${${shown##*RESULT}%% END*}##* }""",
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_each_shell_completes_commands_flags_and_values(host, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    script = host.folder / "completions"
    script.write_text(host.cli("completions", shell).stdout)
    for typed, offered in {
        "doc": "doctor",
        "policy har": "hardened",
        "limit --tok": "--tokens-per-day",
        "share x --api anth": "anthropic",
    }.items():
        env = host.env | {"SCRIPT": str(script), "LINE": f"guestroom {typed}", "TERM": "xterm"}
        options = {"env": env, "stdin": subprocess.DEVNULL, "text": True, "timeout": 60}
        assert subprocess.check_output([shell, "-c", COMPLETERS[shell]], **options).split() == [
            offered
        ]
