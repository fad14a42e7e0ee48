"""Two homes behind NATs and a rented server, as network namespaces that touch no other network.

    host 192.168.1.20 -- router -- 11.0.0.1 --+-- 11.0.0.2 -- far-router -- peer 192.168.1.20
                                              +-- 11.0.0.9 vps, with sshd

Both homes use the same private address, as real ones often do. Nothing leads out: the namespaces
are joined only to each other, and end with the one process that holds them.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.host import ROOT
from support.waiting import wait_until

TOOLS = f"{os.environ['PATH']}:/usr/sbin:/sbin:{ROOT}/build-sshd/usr/sbin"
ROUTER_URL, TUNNEL_URL = "https://11.0.0.1:7443", "https://11.0.0.9:9443"

WIRING = """
mount -t tmpfs none /run
for name in net host router peer far-router vps; do
    ip netns add $name
    ip -n $name link set lo up
done
ip -n net link add switch up type bridge
plug() {
    ip -n $1 link add wan up type veth peer name to-$1 netns net
    ip -n net link set to-$1 master switch up
    ip -n $1 address add $2/24 dev wan
}
home() {
    ip -n $1 link add lan up type veth peer name lan netns $2
    ip -n $1 address add 192.168.1.1/24 dev lan
    ip -n $2 address add $3/24 dev lan
    ip -n $2 link set lan up
    ip -n $2 route add default via 192.168.1.1
    ip netns exec $1 sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward; nft -f firewall'
}
plug router 11.0.0.1; plug far-router 11.0.0.2; plug vps 11.0.0.9
home router host 192.168.1.20; home far-router peer 192.168.1.20
mount --bind passwd /etc/passwd
# In a user namespace these seem to be a stranger's, and ssh then refuses to start.
[ ! -d /etc/ssh/ssh_config.d ] || mount -t tmpfs none /etc/ssh/ssh_config.d
# Where there is no syslog, miniupnpd writes to the console.
[ ! -e /dev/console ] || mount --bind /dev/null /dev/console
echo ready
read -r _
"""

FIREWALL = """
flush ruleset
table inet filter {
    chain miniupnpd {}
    chain prerouting_miniupnpd {}
    chain postrouting_miniupnpd {}
    chain input { type filter hook input priority 0; iifname wan ct state new reject; }
    chain forward {
        type filter hook forward priority 0; policy drop
        iifname lan accept; ct state established,related accept; jump miniupnpd
    }
    chain prerouting { type nat hook prerouting priority -100; jump prerouting_miniupnpd; }
    chain postrouting { type nat hook postrouting priority 100; oifname wan masquerade; }
}
"""


class Nats:
    def __init__(self, folder):
        self.folder, self.daemons = Path(folder), {}
        for tool in ("ip", "nft", "unshare", "nsenter", "miniupnpd", "sshd", "ssh"):
            if not shutil.which(tool, path=TOOLS):
                pytest.skip(f"{tool} is not installed")
        self.env = {"PATH": TOOLS}
        self.ssh = self.folder / "operator" / ".ssh"
        self.ssh.mkdir(mode=0o700, parents=True)
        (self.folder / "firewall").write_text(FIREWALL)
        # ssh looks for its settings in the home that this file names.
        (self.folder / "passwd").write_text(
            f"root:x:0:0::{self.ssh.parent}:/bin/sh\nme:x:1000:1000::{self.folder}:/bin/sh\n"
        )
        self.as_root = [] if os.geteuid() == 0 else ["--user"]
        private = ["--net", "--mount", *(["--map-root-user"] if self.as_root else [])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.holder = subprocess.Popen(
            ["unshare", *private, "sh", "-ec", WIRING], cwd=folder, env=self.env, text=True, **pipes
        )
        if (said := self.holder.stdout.readline()) != "ready\n":
            self.close()
            pytest.skip(f"cannot make NATs of network namespaces: {said}")

    def close(self):
        for name in list(self.daemons):
            self.stop(name)
        self.holder.communicate()

    def inside(self, machine, cwd=None):
        """A wrapper that runs a command on that machine, as the same process."""
        credentials = ["--preserve-credentials"] if self.as_root else []
        enter = ["nsenter", "--target", str(self.holder.pid), *self.as_root, *credentials]
        network = ["nsenter", f"--net=/run/netns/{machine}"]
        return [*enter, "--mount", *network, "env", "-C", str(cwd or self.folder)]

    def sh(self, machine, script):
        command = [*self.inside(machine), "sh", "-ec", script]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, name, machine, command, ready):
        log = self.folder / f"{name}.log"
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            command = [*self.inside(machine), *command]
            daemon = self.daemons[name] = subprocess.Popen(command, env=self.env, **streams)
        wait_until(lambda: daemon.poll() is not None or ready in log.read_text(), name)
        assert daemon.poll() is None, log.read_text()

    def stop(self, name):
        if daemon := self.daemons.pop(name, None):
            daemon.kill()
            daemon.wait()

    def start_router(self, protocol, rule="allow"):
        """As after a loss of power, it knows of no mapping."""
        self.stop("miniupnpd")
        self.sh("router", "nft -f firewall; rm -f leases miniupnpd.pid")
        (self.folder / "miniupnpd.conf").write_text(
            f"ext_ifname=wan\nlistening_ip=lan\nipv6_disable=yes\nsecure_mode=yes\n"
            f"enable_upnp={'yes' if protocol == 'UPnP' else 'no'}\n"
            f"enable_natpmp={'yes' if protocol == 'NAT-PMP' else 'no'}\n"
            f"lease_file={self.folder}/leases\nuuid=3d3cec3a-8cf0-11e0-98ee-001a6bd2d07b\n"
            f"{rule} 0-65535 0.0.0.0/0 0-65535\n"
        )
        command = ["miniupnpd", "-d", "-f", "miniupnpd.conf", "-P", "miniupnpd.pid"]
        ready = "HTTP listening" if protocol == "UPnP" else "Listening for NAT-PMP"
        self.start("miniupnpd", "router", command, ready)

    def forwarded_ports(self):
        rules = self.sh("router", "nft list chain inet filter prerouting_miniupnpd").split()
        return [int(rules[at + 1]) for at, word in enumerate(rules) if word == "dport"]

    def readdress_router(self, address):
        self.sh("router", f"ip address flush dev wan; ip address add {address}/24 dev wan")
        self.sh("net", "for name in far-router vps; do ip -n $name neighbour flush all; done")

    def start_sshd(self, *settings):
        """The operator knows the server as `vps`. Earlier settings win."""
        self.stop("sshd")
        for key in (self.folder / "vps-key", self.ssh / "id_ed25519"):
            if not key.exists():
                subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
        limits = 'restrict,port-forwarding,permitlisten="9443",command="false"'
        allowed = f"{limits} {(self.ssh / 'id_ed25519.pub').read_text()}"
        (self.folder / "authorized_keys").write_text(allowed)
        (self.ssh / "known_hosts").write_text(
            f"[11.0.0.9]:2222 {(self.folder / 'vps-key.pub').read_text()}"
        )
        (self.ssh / "config").write_text(
            "Port 2222\nKexAlgorithms curve25519-sha256\nHost vps\n HostName 11.0.0.9\n User me\n"
        )
        (self.ssh / "config").chmod(0o600)
        usual = [
            "Port 2222",
            "AllowUsers me",
            "GatewayPorts clientspecified",
            "StrictModes no",
            "PidFile none",
        ]
        files = [
            f"HostKey {self.folder}/vps-key",
            f"AuthorizedKeysFile {self.folder}/authorized_keys",
        ]
        # Newer ones come in parts, which an unpacked package has in an unusual place.
        for part in ROOT.glob("build-sshd/usr/lib/openssh/sshd-*"):
            files.append(f"Sshd{part.name.removeprefix('sshd-').title()}Path {part}")
        (self.folder / "sshd_config").write_text("\n".join([*settings, *usual, *files]) + "\n")
        # As an ordinary user it needs no account or folder for separating privileges.
        user = ["unshare", "--map-user=1000", "--map-group=1000"]
        command = [
            *user,
            shutil.which("sshd", path=TOOLS),
            "-De",
            "-f",
            self.folder / "sshd_config",
        ]
        self.start("sshd", "vps", command, "Server listening")

    def processes(self, machine):
        """The names of the programs that run on that machine, by their ids."""
        found = {}
        for pid in self.sh("net", f"ip netns pids {machine}").split():
            try:
                found[int(pid)] = Path(f"/proc/{pid}/comm").read_text().strip()
            except OSError:
                pass  # It has ended since.
        return found
