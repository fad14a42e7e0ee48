"""The unit tests, built for Windows."""

import subprocess

import pytest

from support.host import ROOT
from windows import BUILD, WINE

PROGRAMS = sorted(BUILD.glob("tests/unit/test_*.exe"))


def test_they_were_built():
    assert PROGRAMS, "run packaging/test windows"


@pytest.mark.parametrize("program", PROGRAMS, ids=[program.stem for program in PROGRAMS])
def test_passes(program):
    subprocess.run([*WINE, program], cwd=ROOT, stdin=subprocess.DEVNULL, timeout=300, check=True)
