"""Real projects to measure on, from Debian's packages. They are fetched once, into a cache."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "guestroom", "bench")
NAMES = {
    "small": "libarchive",
    "docs": "Linux `Documentation/`",
    "linux": "Linux",
    "git": "Linux as a git checkout",
}


def shell(command, cwd):
    subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=cwd, check=True)


def fetch_libarchive(folder):
    """With package lists of its own, so that the machine's need no deb-src lines."""
    targets = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main"]
    found = subprocess.check_output([*targets, "Label: Debian", "Component: main"], text=True)
    Path(folder, "sources.list").write_text("\n".join(sorted(set(found.splitlines()))) + "\n")
    apt = f"apt-get -qq -o Dir::Etc::SourceList={folder}/sources.list -o Dir::Etc::SourceParts=-"
    apt += f" -o Dir::State::Lists={folder}/lists -o Dir::Cache={folder}/cache"
    shell(f"mkdir -p lists/partial cache; {apt} update; {apt} source libarchive >/dev/null", folder)
    shell("mv libarchive-*/ tree", folder)


def fetch_linux(folder):
    shell("apt-get -qq download linux-source-6.1; dpkg-deb -x ./*.deb .", folder)
    shell("tar xf usr/src/linux-source-6.1.tar.xz; mv linux-source-6.1 tree", folder)


def make_checkout(folder):
    """It has one commit, packed as after a clone."""
    git = "git -C tree -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com"
    shell(f"cp -a '{path_of('linux')}' tree; {git} init -q; {git} add -Af", folder)
    shell(f"{git} commit -qm Linux; {git} repack -adq --window=0", folder)


def path_of(name):
    if name == "docs":
        return path_of("linux") / "Documentation"
    tree = CACHE / name
    if not tree.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            {"small": fetch_libarchive, "linux": fetch_linux, "git": make_checkout}[name](folder)
            # Debian's rules ignore the whole tree.
            (Path(folder) / "tree" / ".gitignore").unlink(missing_ok=True)
            shutil.move(Path(folder, "tree"), tree)
    return tree


def describe(name):
    paths = path_of(name).rglob("*")
    files = [path for path in paths if not path.is_dir() and ".git" not in path.parts]
    megabytes = sum(path.lstat().st_size for path in files) / 1e6
    return f"{NAMES[name]}, {len(files):,} files, {megabytes:,.0f} MB"
