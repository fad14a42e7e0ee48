"""How the host reaches a provider: its certificate, the host's own proxy, and failures."""

import pytest

from support.model import HOST_KEY, Model
from support.web import Authority, ParentProxyHandler, Site, closed_port

CHAT = "/v1/providers/openai/chat/completions"


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def host(make_host, authority):
    return make_host(env={"SSL_CERT_FILE": str(authority.root)}).start()


def test_a_trusted_provider_is_called_over_one_tls_connection(host, peer, authority):
    with Model({"say": "Hello."}, tls=authority.server_context()) as model:
        model.share(host, "openai")
        for _ in range(3):
            peer.request("POST", CHAT, {}).ok()
    assert (len(model.calls), model.connections) == (3, 1)


@pytest.mark.parametrize("fault", ["issuer", "same issuer name", "name", "purpose", "expired"])
def test_the_key_is_not_sent_to_a_provider_with_a_bad_certificate(host, peer, authority, fault):
    (elsewhere := authority.folder / "elsewhere").mkdir()
    context = {
        "issuer": lambda: Authority(elsewhere, "stranger").server_context(),
        "same issuer name": lambda: Authority(elsewhere).server_context(),
        "name": lambda: authority.server_context(names="DNS:other.test"),
        "expired": lambda: authority.server_context(days=-1),
        "purpose": lambda: authority.server_context(purpose="clientAuth"),
    }[fault]()
    with Model(tls=context) as model:
        model.share(host, "openai")
        for _ in range(2):
            assert "certificate" in peer.request("POST", CHAT, {}).refused(502, "unreachable")
    assert model.requests == []


def test_without_roots_of_its_own_the_host_trusts_only_the_systems(make_host, authority):
    host = make_host().start()
    with Model(tls=authority.server_context()) as model:
        model.share(host, "openai")
        reply = host.invite().request("POST", CHAT, {})
    assert "certificate" in reply.refused(502, "unreachable") and model.requests == []


def test_a_provider_that_is_down_is_reported(host, peer):
    with closed_port() as port:
        base_url = f"http://127.0.0.1:{port}/v1"
        host.cli("share", "openai", "--base-url", base_url, "--key-file", host.key_file(HOST_KEY))
        assert "can't reach" in peer.request("POST", CHAT, {}).refused(502, "unreachable")


def test_the_hosts_own_proxy_carries_calls_but_not_to_loopback(make_host, tmp_path):
    with Site(tmp_path, handler=ParentProxyHandler) as parent, Model() as local:
        host = make_host(env={"http_proxy": f"office:pass@127.0.0.1:{parent.port}"}).start()
        host.cli("share", "remote", "--base-url", "http://models.test/v1")
        local.share(host, "local")
        peer = host.invite()
        reply = peer.get("/v1/providers/remote/models")
        peer.get("/v1/providers/local/models").ok()
    assert reply.body == b"office:pass plain http://models.test/v1/models\n"
    assert (parent.connections, len(local.requests)) == (1, 1)


def test_a_certificate_is_checked_through_the_hosts_own_proxy_too(make_host, authority):
    with Site(authority.folder, handler=ParentProxyHandler) as parent:
        proxy = f"http://127.0.0.1:{parent.port}"
        host = make_host(env={"HTTPS_PROXY": proxy, "SSL_CERT_FILE": str(authority.root)}).start()
        host.cli("share", "remote", "--base-url", "https://models.test/v1")
        peer = host.invite()
        parent.inner_tls = authority.server_context("DNS:models.test", days=-1)
        peer.get("/v1/providers/remote/models").refused(502, "unreachable")
        parent.inner_tls = authority.server_context("DNS:models.test")
        assert (
            peer.get("/v1/providers/remote/models").body == b"nobody models.test:443 /v1/models\n"
        )


def test_the_roots_are_still_there_for_a_later_connection(host, peer, authority):
    closing = {"say": "Hello.", "headers": {"Connection": "close"}}
    with Model(closing, tls=authority.server_context()) as model:
        model.share(host, "openai")
        for _ in range(3):
            peer.request("POST", CHAT, {}).ok()
    assert model.connections == 3


def test_curls_own_variable_names_the_roots_too(make_host, authority):
    host = make_host(env={"CURL_CA_BUNDLE": str(authority.root)}).start()
    with Model(tls=authority.server_context()) as model:
        model.share(host, "openai")
        host.invite().request("POST", CHAT, {}).ok()
