"""A zip that the host can't write is refused before its first byte."""

import os
import subprocess

import pytest

from support.changes import tree_of_zip
from support.jails import linux_only

# What comes before the name is more than the archive's writer holds back.
SCRIPT = "head -c 500000 /dev/urandom > a; echo text > é"


@linux_only
def test_without_a_locale_a_zip_gets_an_error_and_the_tar_works(make_host, peer):
    run = peer.run(SCRIPT)["id"]
    assert set(tree_of_zip(peer.get(f"/v1/runs/{run}/archive?format=zip").body)) == {"a", "é"}

    hide = 'mount -t tmpfs tmpfs /usr/lib/locale && exec "$@"'
    wrapper = ["unshare", "--mount", "sh", "-c", hide, "sh"]
    if os.geteuid() != 0 or subprocess.run([*wrapper, "true"]).returncode:
        pytest.skip("hiding /usr/lib/locale needs root and a mount namespace")
    host = make_host(wrapper=wrapper).start()
    host.cli("share", "shell")
    peer = host.invite()
    archive = f"/v1/runs/{peer.run(SCRIPT)['id']}/archive"
    assert "C.UTF-8" in peer.get(f"{archive}?format=zip").ok(500)["error"]["message"]
    assert peer.get(archive).status == 200
    plain = peer.run("echo text > e")["id"]
    assert set(tree_of_zip(peer.get(f"/v1/runs/{plain}/archive?format=zip").body)) == {"e"}
