"""The relay beside nginx as a plain TLS proxy: time to the first token with many streams at once.

Run from the project's root, with nginx on PATH: python3 tests/bench/relay.py
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.host import Host  # noqa: E402
from support.peer import TLS  # noqa: E402
from support.waiting import wait_until  # noqa: E402
from support.web import Authority, closed_port  # noqa: E402

EVENTS, EVENT_SECONDS = 20, 0.1
EVENT = b'data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"word "}}\n\n'
CALL = json.dumps({"model": "m", "stream": True, "system": "word " * 2000}).encode()
NGINX = """
daemon off; worker_processes auto; pid nginx.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  upstream model {{ server 127.0.0.1:{model_port}; keepalive 256; }}
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate server.pem; ssl_certificate_key server.key; ssl_protocols TLSv1.3;
    location / {{
      proxy_pass https://model; proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_buffering off; client_body_buffer_size 1m;
    }}
  }}
}}
"""


def serve_model(listener, tls):
    """The mock model's threads would cost more than what is measured."""

    async def serve(reader, writer):
        with contextlib.suppress(OSError, EOFError):
            while await reader.readuntil(b"\r\n\r\n") and await reader.readexactly(len(CALL)):
                head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                for _ in range(EVENTS):
                    writer.write(b"%s%x\r\n%s\r\n" % (head, len(EVENT), EVENT))
                    head = b""
                    await asyncio.sleep(EVENT_SECONDS)
                writer.write(b"0\r\n\r\n")

    async def run():
        server = await asyncio.start_server(serve, sock=listener, ssl=tls, backlog=1024)
        await server.serve_forever()

    asyncio.run(run())


async def stream(port, token, calls):
    """Return the milliseconds to the first token of each call on one connection."""
    await asyncio.sleep(random.uniform(0, EVENTS * EVENT_SECONDS))
    reader, writer = await asyncio.open_connection("127.0.0.1", port, ssl=TLS)
    head = "POST /v1/providers/anthropic/v1/messages HTTP/1.1\r\nHost: localhost\r\n"
    head += f"x-api-key: {token}\r\nContent-Length: {len(CALL)}\r\n\r\n"
    waits = []
    for _ in range(calls):
        start = time.perf_counter()
        writer.write(head.encode() + CALL)
        await asyncio.wait_for(reader.readuntil(b"word"), 30)
        waits.append(1000 * (time.perf_counter() - start))
        assert (await reader.readuntil(b"\r\n0\r\n\r\n")).count(b"data:") == EVENTS - 1
    writer.close()
    return waits


async def streams(port, token, options):
    return await asyncio.gather(
        *(stream(port, token, options.calls) for _ in range(options.streams))
    )


def processor_ms(pid):
    """Of the process and its children."""
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return 1000 * ticks / os.sysconf("SC_CLK_TCK") + sum(map(processor_ms, children))


def start_nginx(stack, folder, model_port):
    with closed_port() as port:
        (folder / "nginx.conf").write_text(NGINX.format(port=port, model_port=model_port))
    nginx = stack.enter_context(
        subprocess.Popen(["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"])
    )
    stack.callback(nginx.terminate)
    wait_until((folder / "nginx.pid").exists, "nginx")
    return port, nginx.pid


def start_ways(stack, folder):
    """Return a token, and the port and the proxy's process of each way to the model."""
    authority = Authority(folder)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    model_port = listener.getsockname()[1]
    model = multiprocessing.get_context("fork").Process(
        target=serve_model, args=(listener, authority.server_context())
    )
    model.start()
    stack.callback(model.terminate)

    # As many roots as a real host has.
    roots = folder / "roots.pem"
    roots.write_text(
        Path("/etc/ssl/certs/ca-certificates.crt").read_text() + authority.root.read_text()
    )
    host = Host(folder / "host", env={"SSL_CERT_FILE": str(roots)}).start()
    stack.callback(host.stop)
    key_file = host.key_file("sk-made-up-key-for-the-benchmark")
    host.cli(
        "share",
        "anthropic",
        "--base-url",
        f"https://127.0.0.1:{model_port}",
        "--key-file",
        key_file,
    )
    return host.invite().token, {
        "direct": (model_port, None),
        "nginx": start_nginx(stack, folder, model_port),
        "guestroom": (int(host.url.rpartition(":")[2]), host.process.pid),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=200, help="at once")
    parser.add_argument("--calls", type=int, default=3, help="on each connection")
    parser.add_argument("--rounds", type=int, default=3, help="the ways take turns")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        token, ways = start_ways(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        waits = {name: [] for name in ways}
        for _ in range(options.rounds):
            for name, (port, _) in ways.items():
                waits[name] += sum(asyncio.run(streams(port, token, options)), [])

        print("| way | first token, median ms | 90th percentile | added | processor ms per call |")
        print("|---|---|---|---|---|")
        for name, (_, pid) in ways.items():
            median, slow = (
                statistics.median(waits[name]),
                statistics.quantiles(waits[name], n=10)[-1],
            )
            added = median - statistics.median(waits["direct"])
            cost = processor_ms(pid) / len(waits[name]) if pid else 0
            print(f"| {name} | {median:.2f} | {slow:.2f} | {added:.2f} | {cost:.2f} |")


if __name__ == "__main__":
    main()
