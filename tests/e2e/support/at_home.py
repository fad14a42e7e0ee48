"""Runs a real CLI directly, as its user would with no guestroom: headless, with the project
trusted and every approval given. Nothing here comes from a descriptor."""

import hashlib
import json
import os
import subprocess

from support.model import HOST_KEY
from support.real_agents import PROGRAMS
from support.trees import write_tree

MODULES = PROGRAMS.parent


def native(pattern):
    return next(MODULES.glob(pattern))


def claude(url, model, prompt):
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": HOST_KEY}
    # Without it, root may not skip the prompts.
    variables["IS_SANDBOX"] = "1"
    flags = ["--dangerously-skip-permissions", "--model", model, "-p", prompt]
    return [native("@anthropic-ai/claude-code-*/claude"), *flags], variables, {}


def grok(url, model, prompt):
    variables = dict.fromkeys(["GROK_MODELS_BASE_URL", "GROK_XAI_API_BASE_URL"], f"{url}/v1")
    flags = ["--trust", "--always-approve", "-m", model, "-p", prompt]
    command = [native("@xai-official/grok-*/bin/grok"), *flags]
    return command, variables | {"XAI_API_KEY": HOST_KEY}, {}


def cline(url, model, prompt):
    settings = {"provider": "openai-compatible", "apiKey": HOST_KEY, "baseUrl": f"{url}/v1"}
    provider = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z"}
    providers = {"version": 1, "providers": {"openai-compatible": provider}}
    flags = ["--act", "--auto-approve", "true", "-P", "openai-compatible", "-m", model, prompt]
    # Otherwise it leaves a daemon behind.
    variables = {"CLINE_SESSION_BACKEND_MODE": "local"}
    files = {".cline/data/settings/providers.json": json.dumps(providers)}
    return [native("@cline/cli-*/bin/cline"), *flags], variables, files


def codex(url, model, prompt):
    config = "model_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\n"
    config += f"base_url = '{url}/v1'\nenv_key = 'KEY'\n"
    flags = ["--skip-git-repo-check", "--trust", "--dangerously-bypass-hook-trust"]
    flags += ["--dangerously-bypass-approvals-and-sandbox", "-m", model, prompt]
    command = [native("@openai/codex-*/vendor/*/bin/codex"), "exec", *flags]
    return command, {"KEY": HOST_KEY}, {".codex/config.toml": config}


def approve_gemini_subagents(project, home):
    """What its user's answer to the dialog about new subagents leaves behind."""
    files = project.glob(".gemini/agents/*.md")
    hashes = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    write_tree(home, {".gemini/acknowledgments/agents.json": json.dumps({str(project): hashes})})


def gemini(url, model, prompt):
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": HOST_KEY}
    variables |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    command = [PROGRAMS / "gemini", "--yolo", "-m", model, "-p", prompt]
    return command, variables, {".gemini/settings.json": json.dumps(settings)}


def run_at_home(agent, project, home, url, model, prompt):
    ways = {way.__name__: way for way in (claude, grok, cline, codex, gemini)}
    command, variables, files = ways[agent](url, model, prompt)
    if agent == "gemini":
        approve_gemini_subagents(project, home)
    path = f"{PROGRAMS}:{os.environ['PATH']}"
    variables |= {"HOME": str(write_tree(home, files)), "PATH": path, "LANG": "C.UTF-8"}
    variables["SHELL"] = "/bin/bash"
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run(command, cwd=project, env=variables, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
