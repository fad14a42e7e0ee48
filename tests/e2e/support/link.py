"""A TCP relay on loopback that counts what passes, and can be slow, far or cut."""

import collections
import contextlib
import queue
import socket
import threading
import time
from urllib.parse import urlsplit

Traffic = collections.namedtuple("Traffic", "round_trips up down seconds")

# What TLS 1.3 sends to close a connection. Nobody waits for it.
ALERT_BYTES = 24
INITIAL_WINDOW = 10 * 1460
# After this long in silence, Linux starts with the initial window again.
IDLE_SECONDS = 0.3


def _sleep_until(moment):
    time.sleep(max(moment - time.monotonic(), 0))


class _Window:
    """Slow start, which the kernel can't do for a delay that it does not see. Nothing is lost."""

    def __init__(self, round_trip):
        self.round_trip, self.size, self.flying, self.last = round_trip, INITIAL_WINDOW, 0, 0
        self.acknowledgements = collections.deque()

    def admit(self, size):
        if time.monotonic() - self.last > IDLE_SECONDS:
            self.size = INITIAL_WINDOW
        while self.acknowledgements and (
            self.flying + size > self.size or self.acknowledgements[0][0] < time.monotonic()
        ):
            due, acknowledged = self.acknowledgements.popleft()
            _sleep_until(due)
            self.flying -= acknowledged
            self.size += acknowledged if time.monotonic() - due < IDLE_SECONDS else 0
        self.last, self.flying = time.monotonic(), self.flying + size
        self.acknowledgements.append((self.last + self.round_trip, size))


class Link:
    """With a `round_trip` in seconds, it also charges TCP's handshake and slow start."""

    def __init__(self, host_url, listener=None, round_trip=0, bytes_per_second=None):
        self.target = ("127.0.0.1", urlsplit(host_url).port)
        self.listener = listener or socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.sockets, self.connections, self.uploaded, self.downloaded = [], 0, 0, 0
        self.round_trip, self.bytes_per_second, self.cut_after = round_trip, bytes_per_second, None
        if bytes_per_second:
            # Or the sender would not feel how slow the link is.
            self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        # Given (bytes, upward), it says whether they pass or are lost on the way.
        self.passes = None
        # By `upward`: the latest round trip of which that direction has delivered something, and
        # when it is free for more.
        self._trips, self._free_at = [0, 0], [0, 0]

    def measure(self, action):
        """A round trip is counted without a clock: bytes go up after others have come down."""
        self._trips, up, down, start = [0, 0], self.uploaded, self.downloaded, time.monotonic()
        action()
        seconds = time.monotonic() - start
        return Traffic(self._trips[False], self.uploaded - up, self.downloaded - down, seconds)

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
        self._trips = [self._trips[False] + 1] * 2
        for ends in ((near, far, True), (far, near, False)):
            ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, upward):
        window, line = _Window(self.round_trip), queue.SimpleQueue()
        if self.round_trip:
            threading.Thread(target=self._delay, args=(line, sink, upward), daemon=True).start()
            time.sleep(self.round_trip)
        with contextlib.suppress(OSError):
            while True:
                data = source.recv(INITIAL_WINDOW // 2 if self.round_trip else 65536)
                trip = self._trips[not upward] + upward if len(data) > ALERT_BYTES else 0
                self._count(len(data), upward)
                if data and self.passes and not self.passes(data, upward):
                    continue
                if self.round_trip:
                    window.admit(len(data))
                    line.put((time.monotonic() + self.round_trip / 2, data, trip))
                else:
                    self._deliver(sink, data, trip, upward)
                if not data:
                    return
        line.put((0, b"", 0))

    def _delay(self, line, sink, upward):
        data = True
        with contextlib.suppress(OSError):
            while data:
                due, data, trip = line.get()
                _sleep_until(due)
                self._deliver(sink, data, trip, upward)

    def _deliver(self, sink, data, trip, upward):
        self._trips[upward] = max(self._trips[upward], trip)
        if data:
            sink.sendall(data)
        else:
            sink.shutdown(socket.SHUT_WR)

    def _count(self, size, upward):
        if upward:
            self.uploaded += size
        else:
            self.downloaded += size
        if self.bytes_per_second:
            # A sleep always takes a little too long, which the next one makes up for.
            start = max(self._free_at[upward], time.monotonic() - 0.002)
            self._free_at[upward] = start + size / self.bytes_per_second
            _sleep_until(self._free_at[upward])
        if upward and self.cut_after is not None and self.uploaded > self.cut_after:
            self.cut_after = None
            self.cut()
