"""Servers on loopback that stand in for the web, and certificates for them."""

import base64
import contextlib
import functools
import socket
import ssl
import subprocess
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def issue(folder, name, issuer, extensions, days=30):
    """Return the files of a new certificate and its key. With no issuer it signs itself."""
    certificate, key, settings = (folder / f"{name}.{end}" for end in ("pem", "key", "cnf"))
    settings.write_text("\n".join(extensions))
    ask = f"openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    request = subprocess.run([*ask.split(), "-keyout", key], check=True, capture_output=True).stdout
    signer = ["-CA", issuer[0], "-CAkey", issuer[1]] if issuer else ["-signkey", key]
    sign = ["openssl", "x509", "-req", "-days", str(max(days, 0)), "-extfile", settings, *signer]
    subprocess.run([*sign, "-out", certificate], input=request, check=True, capture_output=True)
    if days < 0:
        # Newer OpenSSL signs nothing that ends before it starts, so this one has to run out.
        time.sleep(2)
    return certificate, key


class Authority:
    """A certificate authority that signs through an intermediate; `root` is the file to trust."""

    def __init__(self, folder, name="root"):
        extensions = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]
        root = issue(folder, name, None, extensions)
        self.folder, self.root = folder, root[0]
        self.signer = issue(folder, "intermediate", root, extensions)

    def server_context(self, names="DNS:localhost,IP:127.0.0.1", purpose="serverAuth", days=30):
        extensions = [f"subjectAltName={names}", f"extendedKeyUsage={purpose}"]
        certificate, key = issue(self.folder, "server", self.signer, extensions, days)
        certificate.write_text(certificate.read_text() + self.signer[0].read_text())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return context


class SiteHandler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        self.server.connections += 1
        with contextlib.suppress(OSError):
            super().handle()

    def log_request(self, *_):
        self.server.requests.append((self.requestline, self.headers))

    def log_message(self, *_):
        pass

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        self.answer(self.rfile.read(int(self.headers["Content-Length"])))


class Site(ThreadingHTTPServer):
    """Serves a folder, echoes what is PUT, and counts its connections."""

    request_queue_size = 512

    def __init__(self, folder, tls=None, handler=SiteHandler):
        super().__init__(("127.0.0.1", 0), functools.partial(handler, directory=folder))
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.address = f"localhost:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self.connections, self.requests = 0, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ParentProxyHandler(SiteHandler):
    """An office's proxy, HTTP or SOCKS, that connects nowhere: it answers for every host itself.

    On port 443 it does so with the server's `inner_tls`.
    """

    def parse_request(self):
        self.who = getattr(self, "who", "nobody")
        if not super().parse_request():
            return False
        if basic := self.headers.get("Proxy-Authorization"):
            self.who = base64.b64decode(basic.split()[1]).decode()
        return True

    def handle_one_request(self):
        if self.rfile.peek(1)[:1] == b"\5":
            self.grant_socks()
        super().handle_one_request()

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0]).decode()

    def grant_socks(self):
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        self.who = f"{self.counted()}:{self.counted()}"
        self.wfile.write(b"\1\0")
        self.rfile.read(4)
        self.tunnel = f"{self.counted()}:{int.from_bytes(self.rfile.read(2), 'big')}"
        self.wfile.write(b"\5\0\0\1" + bytes(6))

    def do_CONNECT(self):
        self.tunnel = self.path
        self.send_response(200)
        self.end_headers()
        self.close_connection = False
        if self.path.endswith(":443"):
            self.request = self.server.inner_tls.wrap_socket(self.request, server_side=True)
            self.setup()

    def do_GET(self):
        self.answer(f"{self.who} {getattr(self, 'tunnel', 'plain')} {self.path}\n".encode())


@contextlib.contextmanager
def closed_port():
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
