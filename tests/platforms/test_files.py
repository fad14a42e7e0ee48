"""Files for systems that are not at hand, checked as far as that goes without them."""

import base64
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.host import ROOT


def test_the_workflow_passes_actionlint():
    subprocess.run(["actionlint", *ROOT.glob(".github/workflows/*.yml")], cwd=ROOT, check=True)


def test_the_formula_is_valid_ruby():
    subprocess.run(["ruby", "-wc", ROOT / "HomebrewFormula/guestroom.rb"], check=True)


@pytest.fixture
def set_up_wsl(tmp_path):
    """Returns the exit code, and the calls and errors that were printed."""

    def run(options="", version="2", init="systemd", answer="Y\n", network="Private"):
        script = ROOT / "packaging/windows/setup-wsl.ps1"
        env = {"SCRIPT": script, "OPTIONS": options, "WSL_VERSION": version, "WSL_INIT": init}
        env |= {"NETWORK": network}
        env |= {"USERPROFILE": tmp_path, "HOME": tmp_path, "PATH": os.environ["PATH"]}
        env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        env |= {"DOTNET_ROOT": os.environ.get("DOTNET_ROOT", ""), "NO_COLOR": "1"}
        command = ["pwsh", "-NoProfile", "-File", Path(__file__).with_name("mock_windows.ps1")]
        done = subprocess.run(command, env=env, input=answer, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def test_wsl1_is_refused_before_anything_changes(set_up_wsl):
    code, printed = set_up_wsl(version="1")
    assert code != 0 and "--set-version" in printed and "apt-get" not in printed


def test_by_default_a_port_proxy_is_made_and_wsl_is_left_as_it_is(set_up_wsl, tmp_path):
    code, printed = set_up_wsl()
    assert code == 0, printed
    assert "portproxy add" in printed and "New-NetFirewallRule" in printed
    assert "--machine=pat@ enable guestroom" in printed
    assert "--shutdown" not in printed and not (tmp_path / ".wslconfig").exists()


def test_a_public_network_is_named_with_the_remedy(set_up_wsl):
    code, printed = set_up_wsl(network="Public")
    assert code == 0, printed
    assert "'Attic'" in printed and "-InterfaceIndex 7 -NetworkCategory Private" in printed
    assert "Attic" not in set_up_wsl(network="Private")[1]


def test_mirrored_networking_changes_one_line_of_the_users_settings(set_up_wsl, tmp_path):
    settings = tmp_path / ".wslconfig"
    settings.write_bytes(b"\xef\xbb\xbf[wsl2]\r\nmemory=8GB\r\nnetworkingMode = NAT\r\n[other]\r\n")
    code, printed = set_up_wsl("-Networking Mirrored")
    assert code == 0, printed
    assert settings.read_text() == "[wsl2]\nnetworkingMode=mirrored\nmemory=8GB\n[other]\n"
    assert "New-NetFirewallHyperVRule" in printed and "portproxy add" not in printed
    assert "--shutdown" in printed and "--shutdown" not in set_up_wsl()[1]


def test_systemd_is_switched_on_and_wsl_restarts_only_with_consent(set_up_wsl):
    code, printed = set_up_wsl(init="init", answer="N\n")
    written = base64.b64decode(re.search(r"echo (\S+) \| base64", printed)[1])
    assert written == b"[user]\ndefault=pat\n[boot]\nsystemd=true\n"
    assert code != 0 and not re.search("^wsl --shutdown", printed, re.MULTILINE)
