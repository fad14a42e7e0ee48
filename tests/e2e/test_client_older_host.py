"""A host without the feature "safe_moves" deletes a file that only moved to an omitted path."""

import struct

import pytest

from support.fake_host import edits_file

pytest_plugins = ["support.client_fixtures"]


def with_omission(edits, path):
    texts = b"".join(struct.pack("<H", len(text)) + text for text in (path, b"ignored"))
    return edits[:16] + struct.pack("<I", 1) + edits[20:] + texts


@pytest.mark.parametrize(
    "features, omits, kept", [([], True, {"a"}), ([], False, set()), (["safe_moves"], True, set())]
)
def test_a_deletion_that_may_be_a_move_is_held_back(stranger, fake_host, features, omits, kept):
    answer = fake_host.answer
    fake_host.answer = lambda path: (
        answer(path) | {"features": features} if path == "/v1/host" else answer(path)
    )
    stranger.write({"a": "1\n", "b": "2\n"})
    edits = edits_file({"a": (b"1\n", None), "b": (b"2\n", None), "c": (None, b"2\n")})
    fake_host.edits = with_omission(edits, b"a.log") if omits else edits
    assert ("kept as you have it" in stranger.cli("run", "shell", "-", input=b"x").said) == bool(
        kept
    )
    stranger.cli("apply")
    assert set(stranger.tree()) == {"c"} | kept
