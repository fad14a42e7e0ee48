"""What guestroom is for, done with its commands alone."""

import json
import subprocess

from support.host import clean_environment
from support.trees import read_tree, write_tree


def edit_as_peer(program, invite, folder):
    """Join, run and apply. Check the edit, and return the run's isolation report."""
    project = write_tree(folder / "project", {"greeting.txt": "hello\n"})
    options = {"env": clean_environment(folder), "cwd": project, "timeout": 120}
    subprocess.run([program, "join", invite], check=True, **options)
    command = [program, "run", "shell", "echo world >>greeting.txt", "--apply", "--json"]
    result = json.loads(subprocess.check_output(command, **options))
    assert read_tree(project) == {"greeting.txt": b"hello\nworld\n"}
    return result["isolation"]
