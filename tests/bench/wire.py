"""Bytes sent in a first turn over a slow link."""

import contextlib
import socket
import threading
import time
from urllib.parse import urlsplit

from bench import projects
from bench.by_hand import over_ssh
from bench.stage import Client, copy_project, running_host

BYTES_PER_SECOND = 50_000_000 // 8


class SlowLink:
    """Forwards a loopback port, and paces and counts what the caller sends."""

    def __init__(self):
        self.sent = 0

    def route(self, port):
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()
        return listener.getsockname()[1]

    def _accept(self, listener, port):
        while True:
            near, _ = listener.accept()
            far = socket.create_connection(("127.0.0.1", port))
            for ends in ((near, far, True), (far, near, False)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, paced):
        with contextlib.suppress(OSError):
            while data := source.recv(64 * 1024):
                if paced:
                    self.sent += len(data)
                    time.sleep(len(data) / BYTES_PER_SECOND)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def measure(self, turn):
        before = self.sent
        seconds = turn()
        return self.sent - before, seconds


def measure(options):
    for name in options.projects:
        link = SlowLink()
        with running_host() as host, over_ssh(host.folder, link.route) as by_hand:
            local = copy_project(projects.path_of(name), host)
            client = Client(host, f"https://127.0.0.1:{link.route(urlsplit(host.url).port)}")
            ours = link.measure(lambda: client.turn(local))
            theirs = link.measure(lambda: by_hand.with_rsync(local, host.folder / "room", "-z"))
        yield {
            "first turn at 50 Mbit/s": projects.NAMES[name],
            "guestroom": f"{ours[0] / 1e6:.1f} MB, {ours[1]:.1f} s",
            "`rsync -z`": f"{theirs[0] / 1e6:.1f} MB, {theirs[1]:.1f} s",
            "bytes, as a ratio": f"**{ours[0] / theirs[0]:.2f}**",
        }
