"""A remote turn without guestroom: copy over SSH, edit in bubblewrap, rsync back.

The SSH connection is opened beforehand and shared, which favours this side.
"""

import contextlib
import os
import shlex
import socket
import subprocess

from bench.stage import EDIT, timed
from support.link import Link

JAIL = (
    "bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/bin /bin"
    " --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev"
    " --bind {room} /project --chdir /project sh -c {edit}"
)


def bash(command):
    return timed(["bash", "--norc", "-eo", "pipefail", "-c", command], stdin=subprocess.DEVNULL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class ByHand:
    def __init__(self, ssh, link):
        self.ssh, self.link = ssh, link

    def with_tar(self, local, room):
        send = f"tar -C {local} -c . | {self.ssh} room 'mkdir {room} && tar -C {room} -x'"
        return self._turn(send, local, room)

    def with_rsync(self, local, room, flags="", edit=EDIT):
        send = f"rsync -a {flags} --delete -e '{self.ssh}' {local}/ room:{room}/"
        return self._turn(send, local, room, flags, edit)

    def _turn(self, send, local, room, flags="", edit=EDIT):
        jail = shlex.quote(JAIL.format(room=room, edit=shlex.quote(edit)))
        fetch = f"rsync -a {flags} --delete -e '{self.ssh}' room:{room}/ {local}/"
        return bash(f"{send}; {self.ssh} room {jail}; {fetch}")


@contextlib.contextmanager
def over_ssh(folder, **link_options):
    """Start an sshd on loopback. With options, the client reaches it through such a Link."""
    for key in ("host_key", "user_key"):
        timed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key])
    port = free_port()
    link = Link(f"ssh://127.0.0.1:{port}", **link_options) if link_options else None
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/user_key.pub\nStrictModes no\nUsePAM no\n"
        f"PasswordAuthentication no\nSetEnv HOME={folder}\n"
    )
    (folder / "ssh_config").write_text(
        f"Host room\nHostName 127.0.0.1\nPort {link.port if link else port}\n"
        f"IdentityFile {folder}/user_key\n"
        f"IdentitiesOnly yes\nUserKnownHostsFile {folder}/known_hosts\nStrictHostKeyChecking no\n"
        f"LogLevel ERROR\nControlMaster auto\nControlPath {folder}/control\nControlPersist 3600\n"
        "Ciphers aes128-gcm@openssh.com\nConnectionAttempts 5\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    ssh = f"ssh -F {folder}/ssh_config"
    command = ["/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config"]
    relay = link or contextlib.nullcontext()
    with relay, subprocess.Popen(command, stderr=subprocess.PIPE) as sshd:
        try:
            assert b"listening" in sshd.stderr.readline()
            bash(f"{ssh} room true >/dev/null 2>&1")
            yield ByHand(ssh, link)
        finally:
            subprocess.run([*ssh.split(), "-O", "exit", "room"], capture_output=True)
            sshd.terminate()
