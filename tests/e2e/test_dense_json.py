"""JSON whose tree would take many times its bytes."""

import re
from pathlib import Path


def peak_bytes(host):
    status = Path(f"/proc/{host.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024


def test_a_dense_request_is_refused_before_it_is_parsed(host, peer):
    body = b'{"agent":"shell","x":[' + b"{}," * 2_000_000 + b"{}]}"
    before = peak_bytes(host)
    reply = peer.request("POST", "/v1/runs", body, {"Content-Type": "application/json"})
    assert "too many JSON values" in reply.refused(413, "too_large")
    assert peak_bytes(host) - before < 15 * len(body)


def test_the_same_text_in_a_prompt_is_taken(peer):
    prompt = "echo taken # " + '{},"' * 200_000
    fields = {"agent": "shell", "prompt": prompt, "workspace": peer.create_workspace()}
    assert peer.request("POST", "/v1/runs", fields).ok()["answer"] == "taken\n"
