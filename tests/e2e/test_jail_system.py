"""What the system's own tools find in the jail: their settings, and the way out."""

import hashlib
import os
import shutil
import socket
import subprocess
import threading

import pytest

from support.jails import JAILED, answer, linux_only, only_unjailed, trusting_peer
from support.trees import write_tree
from support.web import Site, closed_port

pytestmark = linux_only

SECRET = "made-up-secret-4711"


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name, path="/usr/bin")]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def peer_with_folders(host, folders):
    """The host alone sees each of `folders` at its path."""
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    script = "".join(f"mount --bind {source} {path} && " for path, source in folders.items())
    host.wrapper = [shutil.which("unshare"), "--mount", "sh", "-c", script + 'exec "$@"', "sh"]
    return trusting_peer(host)


@needs("dpkg")
def test_etc_has_what_packages_shipped_and_nothing_secret(make_host):
    host = make_host()
    shown = {"new/shipped.conf": "password = stock", "php/edited.ini": "memory_limit = 1G"}
    kept_out = {
        "new/edited.conf": SECRET,
        "new/unpackaged.conf": SECRET,
        "php/database.ini": f"mysqli.default_pw = {SECRET}",
        "R/Rprofile.site": f"options(repos = 'https://me:{SECRET}@mirror.test')",
        "ssl/certs/server.pem": f"-----BEGIN PRIVATE KEY-----\n{SECRET}",
        "ssl/certs/owners": SECRET,
        "java-17-openjdk/closed/file": SECRET,
    }
    etc = write_tree(host.folder / "etc", {**shown, **kept_out})
    subprocess.run(["chmod", "-R", "a+rX", etc], check=True)
    (etc / "ssl/certs/owners").chmod(0o600)
    (etc / "java-17-openjdk/closed").chmod(0o700)
    shutil.copy("/etc/ld.so.cache", etc)
    stock = hashlib.md5(b"password = stock").hexdigest()
    status = f"Conffiles:\n /etc/new/shipped.conf {stock}\n /etc/new/edited.conf {stock}\n"
    dpkg = write_tree(host.folder / "dpkg", {"status": status})
    peer = peer_with_folders(host, {"/var/lib/dpkg": dpkg, "/etc": etc})

    for name, text in shown.items():
        assert answer(peer, f"cat /etc/{name}", JAILED) == text
    assert answer(peer, f"grep -r {SECRET} /etc", {}).count(SECRET) == len(kept_out)
    assert answer(peer, f"grep -r {SECRET} /etc", JAILED) == ""
    (etc / "php/edited.ini").write_text("memory_limit = 2G")
    assert answer(peer, "cat /etc/php/edited.ini", JAILED) == "memory_limit = 2G"


def test_served_by_root_the_jail_reads_of_usr_what_anybody_may(make_host):
    host = make_host()
    disks = subprocess.getoutput(f"stat -fc %T /usr {host.folder}").split()
    if not set(disks) <= {"ext2/ext3", "xfs", "btrfs"}:
        pytest.skip("needs a file system with ID-mapped mounts")
    source = write_tree(host.folder / "src", {"open": "shown", "closed": SECRET})
    subprocess.run(["chmod", "-R", "a+rX", source], check=True)
    (source / "closed").chmod(0o640)
    # The jail also starts with a home to hide that lies behind a closed folder.
    (source / "root-only").mkdir(mode=0o700)
    (source / "root-only/home").mkdir()
    host.env["HOME"] = "/usr/src/root-only/home"
    peer = peer_with_folders(host, {"/usr/src": source})
    assert answer(peer, "cat /usr/src/open", JAILED) == "shown"
    only_unjailed(peer, "cat /usr/src/closed", SECRET)


@needs("mandb")
def test_man_finds_its_settings(peer):
    page = {"page.1": ".TH PAGE 1\n.SH NAME\npage \\- is shown\n"}
    said = answer(peer, "man -l page.1", JAILED, project=page)
    assert "is shown" in said and "man:" not in said


def targets(result):
    return [entry["target"] for entry in result["blocked"]]


@pytest.mark.parametrize(
    "scheme, greeting",
    [pytest.param("ssh", b"SSH-2.0", marks=needs("ssh")), ("git", b"git-upload-pack")],
)
def test_git_reaches_a_listed_host_by_its_other_protocols(host, peer, scheme, greeting):
    heard = []

    def listen():
        with server.accept()[0] as connection:
            while greeting not in b"".join(heard) and (part := connection.recv(1024)):
                heard.append(part)

    with socket.create_server(("127.0.0.1", 0)) as server, closed_port() as unlisted:
        ports = server.getsockname()[1], unlisted
        threading.Thread(target=listen, daemon=True).start()
        host.cli("policy", "--allow-host", f"localhost:{ports[0]}")
        result = peer.run("".join(f"git ls-remote {scheme}://localhost:{p}/r;" for p in ports))
    assert greeting in b"".join(heard)
    assert targets(result) == [f"localhost:{unlisted}"] and "--allow-host" in result["answer"]


FETCH = """public class Fetch { public static void main(String[] urls) throws Exception {
    for (String url : urls) new java.net.URL(url).openStream().transferTo(System.out); } }"""


@pytest.mark.slow
@needs("javac")
def test_java_reaches_a_listed_host_and_is_refused_another(host, peer, tmp_path):
    with Site(write_tree(tmp_path, {"file": "fetched"})) as site, closed_port() as unlisted:
        host.cli("policy", "--allow-host", f"localhost:{site.port}")
        urls = f"http://localhost:{site.port}/file http://localhost:{unlisted}/"
        result = peer.run(f"java Fetch.java {urls}", {"Fetch.java": FETCH})
    assert "fetched" in result["answer"] and targets(result) == [f"localhost:{unlisted}"]


def test_a_server_in_the_jail_is_reached_by_every_local_name(peer):
    names = ["localhost", "$(uname -n)", "app.localhost", "0.0.0.0"]
    has_ipv6 = os.path.exists("/proc/net/if_inet6")
    script = (
        f"python3 -m http.server --bind {'::' if has_ipv6 else '0.0.0.0'} 8000 >/dev/null 2>&1 &"
    )
    script += "until curl -so /dev/null 127.0.0.1:8000; do sleep 0.02; done;"
    names += ["[::1]"] * has_ipv6
    script += "".join(f'curl -sSg "http://{name}:8000/own";' for name in names)
    result = peer.run(script, {"own": "own "})
    assert (result["answer"].split(), result["blocked"]) == (["own"] * len(names), [])
