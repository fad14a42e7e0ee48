"""Toolchains in the home of an ordinary user, lent to a jail. Each is laid out as the real one."""

import json
import shutil

import pytest

from support.jails import JAILED, JAILS, answer, linux_only, only_unjailed, trusting_peer
from support.trees import write_tree

SECRET = "made-up-token-4711"
PROGRAM = "#!/bin/sh\necho $0\n"

# For each kind: its folder, its files, the program that is found, and a variable.
KINDS = {
    "rustup": (
        ".rustup",
        {"settings.toml": "", "toolchains/stable/x": "", "../.cargo/credentials.toml": SECRET},
        "../.cargo/bin/tool",
        "RUSTUP_HOME={folder}",
    ),
    "nvm": (
        ".nvm",
        {
            "nvm.sh": "",
            "alias/default": "lts/iron\n",
            "alias/lts/iron": "20\n",
            "versions/node/v20.9.0/bin/tool": PROGRAM,
            "versions/node/v22.1.0/bin/tool": PROGRAM,
            "versions/node/v22.1.0/etc/npmrc": SECRET,
        },
        "versions/node/v20.11.0/bin/tool",
        "NVM_DIR={folder}",
    ),
    "pyenv": (".pyenv", {"versions/3.12.1/pip.conf": SECRET}, "shims/tool", "PYENV_ROOT={folder}"),
    "mise": (
        ".local/share/mise",
        {"shims/x": "", "installs/java/latest/.npmrc": SECRET},
        "installs/java/latest/bin/tool",
        "JAVA_HOME={folder}/installs/java/latest",
    ),
    "conda": (
        "miniforge3",
        {"conda-meta/history": SECRET, ".condarc": SECRET, "pkgs/urls.txt": SECRET},
        "bin/tool",
        "CONDA_PKGS_DIRS=/guest/.conda/pkgs",
    ),
    "go": (
        "sdk/go1.23",
        {"bin/go": "", "src/runtime/x": "", ".netrc": SECRET},
        "bin/tool",
        "GOPATH=/guest/go",
    ),
    "sdkman": (
        ".sdkman",
        {"bin/sdkman-init.sh": "", "candidates/maven/3.9/conf/settings.xml": SECRET},
        "candidates/java/current/bin/tool",
        "JAVA_HOME={folder}/candidates/java/current",
    ),
}


def install(host, folder, files=None, program="bin/tool"):
    folder = host.home / folder
    folder.mkdir(parents=True)
    write_tree(folder, {**(files or {}), program: PROGRAM})
    for path in folder.parent.rglob("tool"):
        path.chmod(0o777)
    return folder


@pytest.fixture
def peer(make_host):
    return trusting_peer(make_host(unprivileged=True))


def offers(host):
    checks = host.cli_json("doctor", "--offline", check=False)["checks"]
    return {check["name"][5:]: check for check in checks if check["name"].startswith("tool ")}


@linux_only
def test_each_kind_is_offered_and_lent_with_its_variables_and_without_its_credentials(peer):
    host = peer.host
    folders = {name: install(host, *kind[:3]) for name, kind in KINDS.items()}
    offered = offers(host)
    for name, (_, _, program, variable) in KINDS.items():
        folder = folders[name]
        assert f"--tool {folder}`" in offered[name]["remedy"]
        host.cli("policy", "--reset", "trusted", "--tool", folder)
        said = answer(peer, f"tool; env; grep -rh {SECRET} {host.home}", JAILED)
        assert said.splitlines()[0] == str((folder / program).resolve())
        assert variable.format(folder=folder) in said.splitlines()
        assert SECRET not in said
    only_unjailed(peer, f"grep -rh {SECRET} {folders['sdkman']}", SECRET)


@pytest.mark.parametrize("policy", JAILS)
def test_a_tool_is_lent_to_one_peer_and_taken_back(peer, policy):
    host, other = peer.host, peer.host.invite("other")
    folder = install(host, "zig")
    host.cli("policy", "--peer", peer.name, "--tool", "home/zig/")
    assert answer(peer, "tool", policy).strip() == f"{folder}/bin/tool"
    assert answer(other, "command -v tool", policy) == ""
    assert "lent to everyone" in host.cli("policy", "--remove-tool", folder, check=False).stderr
    host.cli("policy", "--peer", peer.name, "--remove-tool", "~/zig")
    assert answer(peer, "command -v tool", policy) == ""


def test_a_lent_tool_cannot_be_changed(peer):
    folder = install(peer.host, "zig")
    peer.host.cli("policy", "--tool", folder)
    only_unjailed(peer, f"echo >> {folder}/bin/tool && echo changed", "changed")


def test_a_peer_sees_names_and_no_paths_and_cannot_add_a_tool(peer):
    folder = install(peer.host, *KINDS["pyenv"][:3])
    peer.host.cli("policy", "--tool", folder, "--tool", install(peer.host, "zig"))
    seen = peer.get("/v1/host").json
    assert seen["tools"] == ["pyenv", "zig"] and str(peer.host.home) not in json.dumps(seen)
    peer.host.cli("join", peer.host.cli_json("invite", "me", "--url", peer.host.url)["invite"])
    assert "Tools:     pyenv, zig" in peer.host.cli("models").stdout
    peer.post_run("true", policy={"tools": [str(folder)]}).refused(403, "policy")
    peer.host.cli("policy", "--shell", "off")
    assert peer.get("/v1/host").json["tools"] == []


def test_a_folder_that_would_give_too_much_away_is_refused_with_the_cause(make_host):
    host = make_host()
    (host.folder / "link").symlink_to(host.home)
    (host.home / "file").touch()
    causes = {
        "/": "whole file system",
        "link": "home folder",
        host.folder: "home folder",
        host.state: "state folder",
        "~/none": "does not exist",
        "~/file": "not a folder",
        "/etc/ssl": "files of its own",
    }
    for folder, cause in causes.items():
        refusal = host.cli("policy", "--tool", folder, check=False)
        assert refusal.returncode != 0 and cause in " ".join(refusal.stderr.split())
    assert host.cli_json("policy")["tools"] == []


def test_a_tool_that_vanishes_is_named_to_both_sides(peer):
    folder = install(peer.host, "zig")
    peer.host.cli("policy", "--tool", folder)
    shutil.rmtree(folder)
    message = peer.run("true")["error"]
    assert "zig does not exist" in message and str(folder) not in message
    check = offers(peer.host)["zig"]
    assert check["status"] == "failed" and f"--remove-tool {folder}" in check["remedy"]
    peer.host.cli("policy", "--remove-tool", folder)
    assert peer.run("true")["status"] == "succeeded"
