"""The admin address, spoken to as the settings page speaks to it."""

import http.client
from urllib.parse import urlsplit

from support.peer import TLS, Peer

ANY_PORT = "127.0.0.1:0"


def sign_in_code(host):
    return urlsplit(host.cli_json("settings")["url"]).fragment.removeprefix("sign-in=")


def bearer(token):
    return {"Authorization": token and f"Bearer {token}"}


class Admin(Peer):
    """Signed in. It borrows a peer's way of sending requests."""

    def __init__(self, host):
        self.host, self.authorization = host, {}
        self.url = urlsplit(host.cli_json("settings")["url"])
        self.token = self.sign_in(sign_in_code(host)).ok()["token"]
        self.authorization = bearer(self.token)

    def connect(self):
        if self.url.scheme == "https":
            return http.client.HTTPSConnection(self.url.netloc, context=TLS, timeout=120)
        return http.client.HTTPConnection(self.url.netloc, timeout=120)

    def sign_in(self, code):
        return self.request("POST", "/api/session", {"code": code})

    def post(self, route, **body):
        return self.request("POST", f"/api/{route}", body)

    def view(self, headers=None):
        return self.request("GET", "/api/view", headers=headers)


def sharing_shell(make_host, **options):
    """A running host with an admin address, which shares the shell agent."""
    host = make_host(**options).start(admin=ANY_PORT)
    host.cli("share", "shell")
    return host
