"""How the release build is made."""

import subprocess

import pytest

from support.host import PROGRAM


@pytest.mark.slow
def test_the_program_is_hardened():
    command = ["readelf", "--wide", "--dynamic", "--segments", "--dyn-syms", PROGRAM]
    shown = subprocess.check_output(command, text=True)
    for mark in ("NOW PIE", "GNU_RELRO", "__stack_chk_fail", "printf_chk"):
        assert mark in shown
    (stack,) = [line for line in shown.splitlines() if "GNU_STACK" in line]
    assert " RW " in stack


def test_libarchive_is_the_system_s_and_so_gets_its_updates():
    command = ["readelf", "--wide", "--dynamic", "--dyn-syms", PROGRAM]
    shown = subprocess.check_output(command, text=True)
    assert "[libarchive.so" in shown
    assert "UND archive_read_support_format_tar" in shown
