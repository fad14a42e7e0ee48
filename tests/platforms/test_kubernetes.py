"""The pool's manifests before a real API server, and its Compose file before Compose."""

import contextlib
import json
import shutil
import subprocess

import pytest

from support.host import ROOT
from support.offline import offline
from support.waiting import wait_until


@pytest.fixture
def files(tmp_path):
    folder = shutil.copytree(ROOT / "packaging/pool", tmp_path / "packaging/pool")
    (folder / ".env").write_text(f"DATABASE_PASSWORD=made-up\nGUESTROOM_SECRET={'0' * 32}\n")
    return folder


@contextlib.contextmanager
def api_server(folder):
    """Yields kubectl. There is no node, so no pod starts."""
    key, tokens = folder / "accounts.key", folder / "tokens.csv"
    subprocess.run(["openssl", "genrsa", "-out", key], check=True, capture_output=True)
    tokens.write_text("made-up,admin,1,system:masters\n")
    options = {
        "etcd-servers": "http://127.0.0.1:2379",
        "bind-address": "127.0.0.1",
        "advertise-address": "192.0.2.1",
        "endpoint-reconciler-type": "none",
        "cert-dir": folder,
        "token-auth-file": tokens,
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-account-issuer": "test",
        "service-cluster-ip-range": "10.0.0.0/24",
        # No controller is there to make the namespace's account.
        "disable-admission-plugins": "ServiceAccount",
    }

    def kubectl(*arguments, **more):
        server = ["-s", "https://127.0.0.1:6443", "--token=made-up", "--insecure-skip-tls-verify"]
        command = ["kubectl", *server, "--cache-dir", folder / "cache", *arguments]
        return subprocess.run(command, capture_output=True, text=True, **more)

    with contextlib.ExitStack() as stack, (folder / "log").open("w") as log:
        for command in (
            ["etcd", "--data-dir", folder / "etcd"],
            ["kube-apiserver", *(f"--{name}={value}" for name, value in options.items())],
        ):
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)
        wait_until(lambda: kubectl("get", "--raw", "/readyz").returncode == 0, "the server", 180)
        yield kubectl


@offline
def test_the_api_server_takes_the_manifests_and_the_pods_that_they_describe(files, tmp_path):
    with api_server(tmp_path) as kubectl:
        applied = kubectl("apply", "-k", files, "--validate=strict", "--warnings-as-errors")
        assert applied.returncode == 0, applied.stderr
        listed = kubectl("get", "statefulsets,deployments", "-n", "guestroom", "-o", "json")
        specs = {}
        for item in json.loads(listed.stdout)["items"]:
            spec = specs[item["metadata"]["name"]] = item["spec"]["template"]["spec"]
            for claim in item["spec"].get("volumeClaimTemplates", []):
                spec["volumes"] = [{"name": claim["metadata"]["name"], "emptyDir": {}}]

        def refusal(spec):
            pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": spec}
            trial = ["create", "-n", "guestroom", "--dry-run=server", "-f", "-"]
            return kubectl(*trial, input=json.dumps(pod)).stderr

        assert {name: refusal(spec) for name, spec in specs.items()} == dict.fromkeys(
            ["database", "haproxy", "host"], ""
        )
        assert specs["host"]["containers"][0]["securityContext"]["procMount"] == "Unmasked"
        assert "hostUsers" in refusal(specs["host"] | {"hostUsers": True})


def test_compose_reads_its_file_and_asks_for_the_secrets(files):
    def read():
        command = ["docker-compose", "config", "--format", "json"]
        return subprocess.run(command, cwd=files, capture_output=True, text=True)

    host = json.loads(read().stdout)["services"]["host2"]
    assert "systempaths=unconfined" in host["security_opt"] and host["cap_drop"] == ["ALL"]
    (files / ".env").unlink()
    assert ".env" in read().stderr
