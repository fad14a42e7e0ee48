"""The program as users install it, once the clone that it was built from is gone.

The clone is of the last commit. The .deb is really installed, and purged afterwards.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from main_job import edit_as_peer
from support.host import NOBODY, ROOT, Host

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="installing a .deb needs root")

APT = ["apt-get", "-qy", "-o", "DPkg::Lock::Timeout=300"]


def run(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def built():
    """A folder that all may read, with guestroom.deb and an installation in `prefix`."""
    with tempfile.TemporaryDirectory(prefix="guestroom-") as name:
        folder, clone = Path(name), Path(name, "clone")
        folder.chmod(0o755)
        run("git", "clone", "--quiet", ROOT.as_uri(), clone)
        shutil.copy(run(clone / "packaging/linux/build-deb").strip(), folder / "guestroom.deb")
        run("cmake", "--install", clone / "build-deb", "--prefix", folder / "prefix")
        shutil.rmtree(clone)
        yield folder


@pytest.fixture(scope="module", params=["deb", "cmake"])
def prefix(request, built):
    if request.param == "cmake":
        yield built / "prefix"
        return
    assert not Path("/usr/bin/guestroom").exists(), "this test would remove your guestroom"
    try:
        run(*APT, "install", built / "guestroom.deb")
        yield Path("/usr")
    finally:
        run(*APT, "purge", "guestroom")
    assert not Path("/usr/share/guestroom").exists()


def test_it_does_the_main_job_for_a_user_who_is_not_root(prefix, built, tmp_path, cleanup):
    program = prefix / "bin/guestroom"
    host = Host(tempfile.mkdtemp(dir=built), user=NOBODY, program=program)
    cleanup.callback(host.stop)
    host.start().cli("share", "shell")
    assert edit_as_peer(program, host.invite().invite, tmp_path)["level"] == "kernel"


def test_the_manual_and_the_completions_are_there(prefix):
    assert "invite" in (prefix / "share/man/man1/guestroom.1").read_text()
    for path in (
        "bash-completion/completions/guestroom",
        "zsh/vendor-completions/_guestroom",
        "fish/vendor_completions.d/guestroom.fish",
    ):
        assert "invite" in (prefix / "share" / path).read_text()


def test_the_unit_and_the_profile_name_the_installed_program(prefix):
    unit = prefix / "share/systemd/user/guestroom.service"
    for path in (unit, prefix / "share/guestroom/guestroom.apparmor"):
        assert f'"{prefix}/bin/guestroom"' in path.read_text()
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True)
    assert verdict.returncode == 0 and b"guestroom" not in verdict.stderr, verdict.stderr


def test_the_deb_depends_on_what_the_program_starts_and_links(built):
    depends = run("dpkg-deb", "--field", built / "guestroom.deb", "Depends")
    for package in ("bubblewrap", "ca-certificates", "libmicrohttpd", "libgit2", "libseccomp"):
        assert package in depends
