"""The vendors' own SDKs, with only the base URL and the key changed."""

import json
import ssl
import subprocess
from pathlib import Path

import pytest

from support.host import ROOT, clean_environment
from support.model import Model

pytestmark = [
    pytest.mark.real_cli,
    pytest.mark.parametrize("vendor", ["anthropic", "openai"]),
    pytest.mark.skipif(
        not (ROOT / "tests" / "node_modules" / "openai").exists(),
        reason="run scripts/install-test-tools",
    ),
]


def call_with_sdk(peer, vendor):
    host = peer.host
    certificate = host.folder / "host.pem"
    certificate.write_text(ssl.get_server_certificate(("127.0.0.1", int(host.url.split(":")[-1]))))
    environment = clean_environment(host.home) | {
        f"{vendor.upper()}_BASE_URL": f"{host.url}/v1/providers/{vendor}",
        f"{vendor.upper()}_API_KEY": peer.token,
        "NODE_EXTRA_CA_CERTS": str(certificate),
    }
    command = ["node", Path(__file__).parent / "support" / "sdk_calls.mjs", vendor]
    return json.loads(subprocess.check_output(command, env=environment, timeout=60))


def test_an_official_sdk_gets_answers_streams_and_models(host, peer, vendor):
    with Model({"say": "Hello."}, models=["costly", "mock-model"]) as model:
        model.share(host, vendor, "--models", "mock-model")
        assert call_with_sdk(peer, vendor) == ["Hello.", "Hello.", "mock-model"]


def test_an_official_sdk_shows_a_spent_quota_instead_of_waiting(host, peer, vendor):
    host.cli("limit", "--tokens-per-day", "1")
    with Model({"say": "Hello."}) as model:
        model.share(host, vendor)
        error = call_with_sdk(peer, vendor)
    assert error.startswith("RateLimitError") and "resets" in error
