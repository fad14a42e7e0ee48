"""A TCP relay on loopback that counts what passes, and can be slow or cut."""

import contextlib
import socket
import threading
import time
from urllib.parse import urlsplit


class Link:
    def __init__(self, host_url, listener=None):
        self.target = ("127.0.0.1", urlsplit(host_url).port)
        self.listener = listener or socket.create_server(("127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self.listener.getsockname()[1]}"
        self.sockets, self.connections, self.uploaded = [], 0, 0
        self.bytes_per_second = self.cut_after = None
        # Given (bytes, upward), it says whether they pass or are lost on the way.
        self.passes = None

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.sockets.append(self.listener)
        self.cut()

    def cut(self):
        """Break the connections that are open now."""
        while self.sockets:
            with contextlib.suppress(OSError, IndexError), self.sockets.pop() as each:
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                try:
                    self._join(near)
                except OSError:  # The target has gone, or a cut came in between.
                    near.close()

    def _join(self, near):
        far = socket.create_connection(self.target)
        self.sockets += [near, far]
        self.connections += 1
        for ends in ((near, far, True), (far, near, False)):
            ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, upward):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if upward:
                    self._count(len(data))
                if not self.passes or self.passes(data, upward):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def _count(self, size):
        self.uploaded += size
        if self.bytes_per_second:
            time.sleep(size / self.bytes_per_second)
        if self.cut_after is not None and self.uploaded > self.cut_after:
            self.cut_after = None
            self.cut()
