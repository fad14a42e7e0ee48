"""Small C libraries that change how the program's own libraries behave."""

import subprocess
from pathlib import Path


def preloading(name, folder):
    """Build support/NAME.c in `folder`, and return the variables that load it."""
    source, library = Path(__file__).with_name(f"{name}.c"), folder / f"{name}.so"
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True
    )
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
