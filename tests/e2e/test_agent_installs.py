"""`share` finds a CLI however it was installed, and an operator can describe one of their own."""

import codecs
import json
import os
import shutil

import pytest

from support.stubs import KEY, PRELUDE, ask, write_program
from support.trees import Executable, Link, write_tree

LISTER = PRELUDE + "finish([path for path in json.loads(prompt) if os.path.exists(path)])"
NVM = ".nvm/versions/node/v22.1.0"
PACKAGE = f"{NVM}/lib/node_modules/@anthropic-ai/claude-code"
PRIVATE = {".ssh/id": "private", ".local/bin/other": "", f"{NVM}/lib/node_modules/other/x": ""}


def share(host, name="claude", *arguments, check=True):
    return host.cli("share", name, "--key-file", host.key_file(KEY), *arguments, check=check)


def refusal(done):
    assert done.returncode != 0
    return " ".join(done.stderr.split())


def visible(host, peer):
    """The files in the operator's home that the agent can see."""
    files = sorted(str(p) for p in host.home.rglob("*") if p.is_file() and not p.is_symlink())
    seen = json.loads(ask(peer, json.dumps(files))["answer"])
    return [os.path.relpath(path, host.home) for path in seen]


@pytest.fixture
def host(make_host):
    """With nothing of the developer's on its PATH."""
    host = make_host(env={"PATH": "/usr/bin:/bin:/usr/sbin"})
    if shutil.which("claude", path=host.env["PATH"] + ":/usr/local/bin"):
        pytest.skip("a real Claude Code is installed for all users")
    write_tree(host.home, PRIVATE)
    return host.start()


def test_a_missing_cli_is_named_with_how_to_install_it(host):
    assert "npm install -g @anthropic-ai/claude-code" in refusal(share(host, check=False))


def test_a_home_installers_link_shows_one_file_and_follows_an_upgrade(host, peer):
    versions = {f".local/share/claude/{n}": Executable(LISTER.encode()) for n in "12"}
    write_tree(host.home, {**versions, ".local/bin/claude": Link("../share/claude/1")})
    share(host)
    assert visible(host, peer) == [".local/share/claude/1"]
    (host.home / ".local/bin/claude").unlink()
    write_tree(host.home, {".local/bin/claude": Link("../share/claude/2")})
    assert visible(host, peer) == [".local/share/claude/2"]


def test_a_script_under_nvm_shows_its_package_and_the_node_that_it_came_with(host, peer):
    package = f"{NVM}/lib/node_modules/claude"
    script = LISTER.replace("python3", "node", 1).encode()
    files = {f"{package}/cli": Executable(script), f"{package}/data": ""}
    write_tree(host.home, {**files, f"{NVM}/bin/claude": Link("../lib/node_modules/claude/cli")})
    # Python stands in for this Node, so the system's own would fail.
    (host.home / NVM / "bin/node").symlink_to("/usr/bin/python3")
    share(host)
    assert visible(host, peer) == list(files)


def test_an_npm_wrapper_is_passed_over_for_its_platform_package(host):
    wrapper = {f"{PACKAGE}/bin/claude.exe": Executable(b"echo not installed; exit 1")}
    link = {f"{NVM}/bin/claude": Link(str(host.home / PACKAGE / "bin/claude.exe"))}
    write_tree(host.home, wrapper | link)
    assert "only a wrapper" in refusal(share(host, check=False))

    native = host.home / PACKAGE / "node_modules/@anthropic-ai/claude-code-some-platform/claude"
    native.parent.mkdir(parents=True)
    shutil.copy("/usr/bin/curl", native)
    assert "says: curl" in share(host).stdout


def test_a_shim_is_read_and_not_run(host, peer):
    shim = '#!/bin/sh\nexit 1\nexec node "$basedir/../store/claude" "$@"\n'
    write_program(host.home / ".local/share/pnpm/claude", shim)
    write_program(host.home / ".local/share/store/claude", LISTER)
    share(host)
    assert visible(host, peer) == [".local/share/store/claude"]


def test_cursors_wrapper_is_passed_over_for_the_runtime_beside_it(host):
    folder = host.home / ".local/share/cursor-agent/versions/1"
    write_program(folder / "cursor-agent", "#!/bin/bash\nexit 1\n")
    write_program(folder / "index.js", "print('bundled')")
    shutil.copy("/usr/bin/python3", folder / "node")
    assert "says: bundled" in share(host, "cursor", "--path", folder / "cursor-agent").stdout


@pytest.mark.parametrize(
    "text, cause",
    [
        ("#!/usr/bin/env no-such-runtime\n", "needs no-such-runtime"),
        ("plain text\n", "neither a program"),
        ("#!/bin/sh\necho missing library >&2; exit 1\n", "missing library"),
    ],
)
def test_a_program_that_cannot_start_is_refused_with_the_cause(host, text, cause):
    program = write_program(host.folder / "broken", text)
    assert cause in refusal(share(host, "claude", "--path", program, check=False))


def test_a_program_that_is_gone_fails_the_run_with_the_cause(host, peer):
    program = write_program(host.folder / "claude", LISTER)
    share(host, "claude", "--path", program)
    program.unlink()
    assert b"agent_unavailable" in peer.post_run("Hello", agent="claude").body


OWN = {
    "format": 1,
    "title": "Écho",
    "dialect": "text",
    "program": {"system": "sh", "version_arguments": ["-c", "echo 1"]},
    "launch": [{"arguments": ["-c", "printf 'é: '; cat"], "input": "{prompt}"}],
}
OWN_TEXT = json.dumps(OWN, indent=2, ensure_ascii=False).replace("\n", "\r\n") + "\r\n"


@pytest.mark.parametrize(
    "file, saved",
    [
        ("echo.json", OWN_TEXT.encode()),
        ("Echo.JSON", codecs.BOM_UTF8 + OWN_TEXT.encode()),
        ("echo.json", OWN_TEXT.encode("utf-16")),
        ("shell.json", OWN_TEXT.encode()),
    ],
    ids=["crlf", "bom", "utf-16", "override"],
)
def test_an_operators_descriptor_works_at_once_however_it_was_saved(host, peer, file, saved):
    name = file.lower().removesuffix(".json")
    write_tree(host.state / "agents", {file: saved})
    host.cli("share", name)
    assert ask(peer, "hello", agent=name)["answer"] == "é: hello"
    (listed,) = peer.get("/v1/host").ok()["agents"]
    assert (listed["title"], listed["tested"]) == ("Écho", False)


def test_a_descriptor_in_a_legacy_encoding_is_refused_with_the_remedy(host):
    write_tree(host.state / "agents", {"echo.json": OWN_TEXT.encode("cp1252")})
    assert "save it as UTF-8" in refusal(host.cli("share", "echo", check=False))


def test_a_wrong_descriptor_is_named_with_its_field_and_spoils_no_other(host, peer):
    wrong = OWN | {"launch": [{"when": "sunny"}]}
    write_tree(host.state / "agents", {"echo.json": json.dumps(wrong)})
    assert "agents/echo.json: launch[0].when" in refusal(host.cli("share", "echo", check=False))
    host.cli("share", "shell")
    assert peer.run("echo fine")["answer"] == "fine\n"
