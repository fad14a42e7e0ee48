"""The relay beside nginx as a plain TLS proxy, with 200 streams open at all times."""

import asyncio
import collections
import contextlib
import json
import multiprocessing
import socket
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from bench.by_hand import free_port
from bench.stage import running_host, timed
from support.peer import TLS
from support.waiting import wait_until

STREAMS, EVENTS, EVENT_GAP = 200, 20, 0.05
# While the connections are being opened, it is mostly this program that keeps a stream waiting.
OPENING_SECONDS, COUNTED_SECONDS = 2, 4
BODY = json.dumps(
    {"model": "m", "stream": True, "messages": [{"role": "user", "content": "word " * 400}]}
).encode()
EVENT = b'data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"word"}}\n\n'
USAGE = b'data: {"type":"message_delta","usage":{"input_tokens":400,"output_tokens":20}}\n\n'
NGINX = """
daemon off; worker_processes auto; pid {folder}/nginx.pid; error_log {folder}/nginx.log;
events {{ worker_connections 2048; }}
http {{
  access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  upstream model {{ server 127.0.0.1:{model}; keepalive 256; }}
  server {{
    listen 127.0.0.1:{port} ssl; ssl_protocols TLSv1.3;
    ssl_certificate {folder}/nginx.crt; ssl_certificate_key {folder}/nginx.key;
    location / {{
      proxy_pass http://model; proxy_http_version 1.1; proxy_buffering off;
      proxy_set_header Connection "";
    }}
  }}
}}
"""


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


async def answer(reader, writer):
    head = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(len(BODY))
            writer.write(head + chunk(EVENT))
            for number in range(1, EVENTS + 1):
                await asyncio.sleep(EVENT_GAP)
                writer.write(chunk(EVENT) if number < EVENTS else chunk(USAGE) + chunk(b""))


def serve_model(listener):
    async def serve():
        await (await asyncio.start_server(answer, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(serve())


async def stream_until(end, number, port, tls, request):
    """Each counted stream's time to its first token."""
    await asyncio.sleep(EVENTS * EVENT_GAP * number / STREAMS)
    reader, writer = await asyncio.open_connection("127.0.0.1", port, ssl=tls)
    waits = []
    while (start := time.perf_counter()) < end:
        writer.write(request)
        await reader.readuntil(EVENT)
        if start > end - COUNTED_SECONDS:
            waits.append(time.perf_counter() - start)
        assert (await reader.readuntil(b"\r\n0\r\n\r\n")).count(b"data:") == EVENTS
    writer.close()
    return waits


async def one_round(port, tls, path, token):
    request = f"POST {path}/v1/messages HTTP/1.1\r\nHost: localhost\r\nx-api-key: {token}\r\n"
    request += f"Content-Type: application/json\r\nContent-Length: {len(BODY)}\r\n\r\n"
    end = time.perf_counter() + OPENING_SECONDS + COUNTED_SECONDS
    streams = (stream_until(end, n, port, tls, request.encode() + BODY) for n in range(STREAMS))
    return [wait for waits in await asyncio.gather(*streams) for wait in waits]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_model(stack):
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
    model = multiprocessing.Process(target=serve_model, args=(listener,))
    model.start()
    stack.callback(model.terminate)
    return listener.getsockname()[1]


def start_nginx(stack, folder, model):
    port, config = free_port(), folder / "nginx.conf"
    config.write_text(NGINX.format(folder=folder, model=model, port=port))
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench"
    timed([*certify.split(), "-keyout", "nginx.key", "-out", "nginx.crt"], cwd=folder)
    nginx = stack.enter_context(subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-c", config]))
    stack.callback(nginx.terminate)
    wait_until(lambda: is_listening(port), "nginx")
    return port


def start_relay(stack, model, **build):
    host = stack.enter_context(running_host(**build))
    key = host.key_file("dummy-key-for-the-benchmark")
    host.cli("share", "anthropic", "--base-url", f"http://127.0.0.1:{model}", "--key-file", key)
    return urlsplit(host.url).port, TLS, "/v1/providers/anthropic", host.invite().token


def measure(options):
    waits = collections.defaultdict(list)
    with contextlib.ExitStack() as stack:
        folder, model = Path(stack.enter_context(TemporaryDirectory())), start_model(stack)
        ways = {
            "no proxy": (model, None, "", "none"),
            "nginx": (start_nginx(stack, folder, model), TLS, "", "none"),
            "guestroom": start_relay(stack, model),
        }
        if options.other:
            ways["the other build"] = start_relay(stack, model, program=options.other)
        for _ in range(options.repeat):
            for name, way in ways.items():
                waits[name] += asyncio.run(one_round(*way))

    added = {
        name: statistics.median(waits[name]) - statistics.median(waits["no proxy"]) for name in ways
    }
    for name in list(ways)[1:]:
        slow = statistics.quantiles(waits[name], n=100)[98]
        yield {
            f"{STREAMS} streams at once": name,
            "added to the first token, median": f"{added[name] * 1000:.3f} ms",
            "as a ratio": f"**{added[name] / added['nginx']:.2f}**",
            "first token, 99th percentile": f"{slow * 1000:.2f} ms",
            "streams completed": f"{len(waits[name]):,}",
        }
