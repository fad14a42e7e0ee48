"""The forms that a run's request may take, and what a bad one is told."""

import random

import pytest

from support.peer import PROJECT, multipart
from support.trees import tar_of
from support.waiting import wait_until

ARCHIVE = tar_of(PROJECT)
FIELDS = {"agent": "shell", "prompt": "cat README.md", "project": ARCHIVE}


def post(peer, fields):
    return peer.request("POST", "/v1/runs", *multipart(fields))


def assert_nothing_is_left(host):
    assert host.leftovers() == [] and list(host.state.glob("results/*")) == []


def test_fields_come_in_any_order(peer):
    assert post(peer, dict(reversed(FIELDS.items()))).ok()["answer"] == "# Demo\n"


def test_forms_are_taken_as_other_http_libraries_write_them(peer):
    body, headers = multipart(FIELDS)
    body = b"preamble\r\n" + body.replace(b'name="agent"', b"name=agent") + b"\r\n"
    body = body.replace(b'name="project"', b'filename="a; name=b.tar"; name="project"')
    boundary = headers["Content-Type"].split("=")[1]
    headers = {"Content-Type": f'Multipart/Form-Data; boundary="{boundary}"; charset=utf-8'}
    pieces = (body[at : at + 7] for at in range(0, len(body), 7))
    assert peer.request("POST", "/v1/runs", pieces, headers).ok()["answer"] == "# Demo\n"


BAD_FIELDS = [
    ({"agent": None}, 400, "bad_request", '"agent" is missing'),
    ({"prompt": None}, 400, "bad_request", '"prompt" is missing'),
    ({"project": None}, 400, "bad_request", '"project" is missing'),
    ({"prompt": "a\0b"}, 400, "bad_request", "NUL"),
    ({"polcy": "{}"}, 400, "bad_request", '"polcy"'),
    ({"workspace": "abc"}, 400, "bad_request", "not both"),
    ({"model": "--help"}, 400, "bad_request", "--help"),
    ({"policy": "readonly"}, 400, "bad_request", "not valid JSON"),
    ({"policy": {"preset": "strict"}}, 400, "bad_request", "not a preset"),
    ({"policy": {"netwrk": False}}, 400, "bad_request", "netwrk"),
    ({"policy": {"network": 0}}, 400, "bad_request", "true or false"),
    ({"policy": {"require": "soft"}}, 400, "bad_request", "kernel"),
    ({"policy": {"preset": "trusted"}}, 403, "policy", "jail on"),
    ({"policy": {"timeout": 901}}, 403, "policy", "15 min"),
    ({"policy": {"timeout": 0}}, 403, "policy", "15 min"),
    ({"policy": {"allow_soft": True}}, 403, "policy", "allow_soft"),
    ({"policy": {"allowed_hosts": ["example.com"]}}, 403, "policy", "allowed_hosts"),
    ({"policy": {"shell": False}}, 403, "policy", "shell"),
    ({"agent": "claude"}, 403, "not_shared", "it shares shell"),
    ({"agent": "../nonesuch"}, 403, "not_shared", "nonesuch"),
    ({"prompt": "#" * (2**20 + 1)}, 413, "too_large", "prompt is over this host's limit of 1 MB"),
    ({"project": b"not an archive" * 100}, 422, "archive_format", "tar"),
    ({"project": tar_of({"../up": "x"})}, 422, "unsafe_path", "../up"),
]


@pytest.mark.parametrize("project_first", [False, True])
def test_a_bad_field_is_named_and_leaves_nothing(host, peer, project_first):
    for change, status, code, cause in BAD_FIELDS:
        fields = {name: value for name, value in (FIELDS | change).items() if value is not None}
        order = sorted(fields, key=lambda name: (name == "project") != project_first)
        assert cause in post(peer, {name: fields[name] for name in order}).refused(status, code)
        assert_nothing_is_left(host)
    assert post(peer, FIELDS).ok()["status"] == "succeeded"


def test_a_bad_body_is_named_and_leaves_nothing(host, peer):
    body, form = multipart(FIELDS)
    json = {"Content-Type": "application/json"}
    for sent, headers, cause in [
        (body[:-20], form, "closing boundary"),
        (body.replace(b'"prompt"', b'"agent"'), form, "twice"),
        (body, {"Content-Type": "multipart/form-data"}, "boundary"),
        (b"agent=shell", {"Content-Type": "application/x-www-form-urlencoded"}, "Content-Type"),
        (b"{", json, "not valid JSON"),
        (b"[]", json, "object"),
        (b'{"agent": 1}', json, "must be a string"),
        (b'{"project": "x"}', json, "multipart"),
    ]:
        reply = peer.request("POST", "/v1/runs", sent, headers)
        assert cause in reply.refused(400, "bad_request")
        assert_nothing_is_left(host)


def test_a_request_can_tighten_the_policy(host, peer):
    result = peer.run("touch new", policy={"edits": False, "require": "kernel"})
    assert result["isolation"]["controls"]["edits"] == {"on": False, "enforced": "kernel"}
    assert (result["status"], result["changes"]) == ("failed", [])

    host.cli("policy", "trusted")
    peer.post_run("true", policy={"require": "kernel"}).refused(503, "no_jail")
    assert peer.run("true")["isolation"]["level"] == "soft"
    assert peer.run("true", policy={"jail": True})["isolation"]["level"] == "kernel"


def test_a_prompt_of_exactly_the_limit_is_taken(peer):
    assert peer.run("echo whole #".ljust(2**20, "x"))["answer"] == "whole\n"


def test_an_upload_over_the_limit_is_refused_declared_or_not(host, peer):
    project = {"noise": random.Random(0).randbytes(8 << 20)}
    assert peer.run("true", project)["status"] == "succeeded"
    host.cli("limit", "--upload-bytes", "1MB")
    body, headers = multipart(FIELDS | {"project": tar_of(project)})
    for sent in (body, iter([body])):
        assert "1 MB" in peer.request("POST", "/v1/runs", sent, headers).refused(413, "too_large")
        assert host.leftovers() == []


@pytest.mark.parametrize("token, size, status", [("wrong", 10**6, 401), (None, 10**12, 413)])
def test_a_refusal_comes_before_the_upload_where_the_headers_suffice(peer, token, size, status):
    connection = peer.connect()
    connection.putrequest("POST", "/v1/runs")
    connection.putheader("Authorization", f"Bearer {token or peer.token}")
    connection.putheader("Content-Type", "multipart/form-data; boundary=x")
    connection.putheader("Content-Length", size)
    connection.endheaders()
    assert connection.getresponse().status == status


def test_an_upload_that_breaks_off_leaves_nothing(host, peer):
    with peer.begin_upload("/v1/runs", *multipart(FIELDS)):
        wait_until(host.leftovers)
    host.await_tidy()
    assert peer.get("/v1/runs").ok()["runs"] == []
