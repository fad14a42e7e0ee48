"""A registry on loopback with one package, `doubler`, for each of npm, pip and cargo."""

import base64
import hashlib
import http.server
import io
import json
import tarfile
import threading
import zipfile


def _tarball(top, files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def _npm(url):
    manifest = {"name": "doubler", "version": "1.0.0"}
    files = {"package.json": json.dumps(manifest), "index.js": "module.exports = n => 2 * n;"}
    package = _tarball("package", files)
    digest = base64.b64encode(hashlib.sha512(package).digest()).decode()
    dist = {"tarball": f"{url}/npm/doubler-1.0.0.tgz", "integrity": f"sha512-{digest}"}
    versions = {"1.0.0": {**manifest, "dist": dist}}
    listing = {"name": "doubler", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    return {"/npm/doubler": json.dumps(listing).encode(), "/npm/doubler-1.0.0.tgz": package}


def _pip():
    name, wheel = "doubler-1.0.0-py3-none-any.whl", io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("doubler.py", "def double(n):\n    return 2 * n\n")
        for file, text in {
            "METADATA": "Metadata-Version: 2.1\nName: doubler\nVersion: 1.0.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }.items():
            archive.writestr(f"doubler-1.0.0.dist-info/{file}", text)
    page = f'<!DOCTYPE html><a href="/pip/{name}">{name}</a>'
    return {"/pip/doubler/": page.encode(), f"/pip/{name}": wheel.getvalue()}


def _cargo(url):
    files = {
        "Cargo.toml": '[package]\nname = "doubler"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn double(n: i32) -> i32 { 2 * n }\n",
    }
    crate = _tarball("doubler-1.0.0", files)
    entry = {"name": "doubler", "vers": "1.0.0", "deps": [], "features": {}}
    entry["cksum"] = hashlib.sha256(crate).hexdigest()
    return {
        "/cargo/config.json": json.dumps({"dl": f"{url}/crates"}).encode(),
        "/cargo/do/ub/doubler": json.dumps(entry).encode(),
        "/crates/doubler/1.0.0/download": crate,
    }


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if body[:1] == b"<" else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Registry(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url, self.requests = f"http://{self.address}", []
        self.files = _npm(self.url) | _pip() | _cargo(self.url)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
