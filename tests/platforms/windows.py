"""guestroom.exe, under Wine or on Windows itself."""

import os
import shutil
import subprocess
from pathlib import Path

from support.host import ROOT, Host

NATIVE = os.name == "nt"
WINE = [] if NATIVE else ["wine"]
BUILD = ROOT / "build-windows"
STUB = BUILD / "stub_agent.exe"


def windows_path(path):
    """Wine shows the root folder as drive Z."""
    return str(path) if NATIVE else "Z:" + str(path).replace("/", "\\")


class Windows(Host):
    """A Windows machine, as host or peer. `bin` is first on its PATH and holds the stub as sh."""

    def __init__(self, folder, env=None):
        super().__init__(folder, program=BUILD / "guestroom.exe", wrapper=WINE)
        self.bin = self.folder / "bin & tools"
        self.bin.mkdir()
        shutil.copy(STUB, self.bin / "sh.exe")
        path = {"WINEPATH": windows_path(self.bin)}
        if NATIVE:
            path = {"PATH": f"{self.bin};{os.environ['PATH']}"}
        self.env = {**os.environ, **path, "GUESTROOM_HOME": windows_path(self.state), **(env or {})}

    def cli(self, *arguments, check=True, input="", cwd=None):
        command = [*WINE, self.program, *map(self.spell, arguments)]
        options = {"env": self.env, "cwd": cwd or self.folder, "encoding": "utf-8", "timeout": 120}
        done = subprocess.run(command, input=input, capture_output=True, **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    @staticmethod
    def spell(argument):
        return windows_path(argument) if isinstance(argument, Path) else str(argument)

    def stop(self):
        """Ctrl-C needs a console, which a test does not have."""
        if self.process:
            assert self.process.poll() is None, self.output.read_text()
            self.kill()
