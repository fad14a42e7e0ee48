"""A client's project as a git checkout."""

import subprocess


def commit(client, message, tree=None):
    """Commit all that is in the project, and `tree`. Return the commit's name."""
    if not (client.project / ".git").exists():
        client.git("init", "-q", "-b", "main")
    client.write(tree or {})
    client.git("add", "-Af")
    client.git("commit", "-q", "--allow-empty", "-m", message)
    return show(client, "rev-parse", "HEAD")[0]


def commit_many(client, count):
    """Start a checkout whose `main` has that many commits, each of one of 20 files."""
    client.git("init", "-q", "-b", "main")
    stream = ""
    for number in range(count):
        message, text = f"Change {number}", f"{number}\n"
        stream += f"commit refs/heads/main\ncommitter Test <test@example.com> {number + 1} +0000\n"
        stream += f"data {len(message)}\n{message}\nM 644 inline src/{number % 20}\n"
        stream += f"data {len(text)}\n{text}\n"
    options = {"cwd": client.project, "env": client.env, "text": True, "check": True}
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, **options)
    client.git("reset", "-q", "--hard")


def show(client, *arguments):
    return client.git(*arguments).decode().splitlines()


def branches(client):
    listed = show(client, "branch", "--format=%(refname:short) %(objectname)")
    return dict(line.split() for line in listed)


def answer(client, script, *arguments, **options):
    """The lines that the shell agent prints."""
    return client.run(script, *arguments, **options)["answer"].splitlines()
