"""An ordinary user's host builds and tests real projects with the toolchains in its home."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.client import Client
from support.jails import linux_only
from support.registry import Registry
from support.stubs import share_stub

pytestmark = [pytest.mark.slow, linux_only]

# The agent gives its prompt to the shell, as a real one's tool does.
AGENT = """
import subprocess
command = prompt.rpartition("now says:")[2]
done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
finish([done.returncode, done.stdout.decode()])
"""


def find(program):
    return Path(shutil.which(program) or pytest.skip(f"{program} is not installed")).resolve()


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def install(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=link_or_copy)
    else:
        link_or_copy(source, target)


def node(home, url):
    version = home / ".nvm/versions/node/v20.0.0"
    npm = find("npm").parent.parent
    if not (npm / "node_modules/semver").is_dir():
        pytest.skip("this npm is a distribution's, which can't be moved into a home")
    install(find("node"), version / "bin/node")
    install(npm, version / "lib/node_modules/npm")
    (version / "bin/npm").symlink_to("../lib/node_modules/npm/bin/npm-cli.js")
    (home / ".nvm/nvm.sh").touch()
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"doubler": "1.0.0"}}
    files = {
        "package.json": json.dumps(manifest),
        "answer.js": "module.exports = require('doubler')(20);",
        "answer.test.js": "require('assert').equal(require('./answer'), 42);",
    }
    env = {"npm_config_registry": f"{url}/npm", "npm_config_update_notifier": "false"}
    setup = "npm install --no-audit --no-fund --no-package-lock"
    return home / ".nvm", files, setup, env, "command -v node npm; npm test", "answer.js"


def python(home, url):
    made = subprocess.run([sys.executable, "-m", "venv", "--copies", home / "python"])
    if made.returncode != 0 or not sys.base_prefix.startswith("/usr"):
        pytest.skip("there is no system Python with venv and ensurepip")
    files = {
        "requirements.txt": "doubler==1.0.0\n",
        "answer.py": "import doubler\nVALUE = doubler.double(20)\n",
        "test_answer.py": "import unittest, answer\nclass Test(unittest.TestCase):\n"
        "    def test(self): self.assertEqual(answer.VALUE, 42)\n",
    }
    env = {"PIP_INDEX_URL": f"{url}/pip", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    setup = "pip install --upgrade --target ~/packages -r requirements.txt"
    test = "command -v python pip; PYTHONPATH=~/packages python -B -m unittest"
    return home / "python", files, setup, env, test, "answer.py"


def rust(home, url):
    find("cc")
    rustup = find("rustup")
    asked = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True)
    if asked.returncode != 0:
        pytest.skip("rustup has no default toolchain")
    sysroot = Path(asked.stdout.strip())
    for part in ("bin", "lib"):
        install(sysroot / part, home / ".rustup/toolchains" / sysroot.name / part)
    for part in ("downloads", "tmp", "update-hashes"):
        (home / ".rustup" / part).mkdir()
    settings = f'version = "12"\ndefault_toolchain = "{sysroot.name}"\n'
    (home / ".rustup/settings.toml").write_text(settings)
    for name in ("rustup", "cargo", "rustc"):
        install(rustup, home / ".cargo/bin" / name)
    files = {
        "Cargo.toml": '[package]\nname = "answer"\nversion = "0.1.0"\nedition = "2021"\n'
        '[dependencies]\ndoubler = { version = "1", registry = "local" }\n',
        "src/lib.rs": "#[test]\nfn answer() { assert_eq!(doubler::double(20), 42); }\n",
    }
    env = {"CARGO_REGISTRIES_LOCAL_INDEX": f"sparse+{url}/cargo/"}
    test = "command -v cargo; cargo test --lib"
    return home / ".rustup", files, "cargo fetch", env, test, "src/lib.rs"


@pytest.mark.parametrize("language", [node, python, rust])
def test_a_project_is_built_and_tested_and_later_turns_install_nothing(
    make_host, tmp_path, language
):
    host = make_host(unprivileged=True)
    with Registry() as registry:
        folder, files, setup, env, test, source = language(host.home, registry.url)
        host.start()
        share_stub(host, AGENT)
        host.cli("policy", "--tool", folder, "--allow-host", registry.address)
        client = Client(tmp_path).join(host.invite().invite)
        client.write(files)
        client.write({".gitignore": "node_modules/\ntarget/\n"})
        client.write({".guestroom.json": json.dumps({"setup": setup, "env": env})})

        def turn(command, *arguments):
            done = client.cli("run", "claude", command, "--apply", *arguments)
            return *json.loads(done.stdout), b"> setup" in done.stderr

        code, output, ran_setup = turn(test)
        assert code != 0 and "42" in output and output.startswith(str(host.home)), output
        assert ran_setup and any("1.0.0" in path for path in registry.requests)
        registry.requests.clear()

        code, output, ran_setup = turn(f"sed -i s/20/21/ {source}; {test}", "--continue")
        assert (code, ran_setup) == (0, False) and "Compiling doubler" not in output, output
        assert b"21" in client.tree()[source]
        code, output, ran_setup = turn(test)
        assert (code, ran_setup, registry.requests) == (0, False, []), output
