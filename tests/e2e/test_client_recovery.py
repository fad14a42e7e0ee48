"""Runs whose request, upload or download is cut short, or that the host ends."""

import os
import signal

import pytest

from support.admin import Admin, sharing_shell
from support.client import await_line, paths
from support.lost_runs import is_pending, leave_unanswered, lose_once_pending, run_count
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]

WAITS = "echo edit > a; echo ready; sleep 60"


def test_a_run_whose_id_never_came_can_be_cancelled(stranger, link):
    leave_unanswered(stranger, link, WAITS)
    assert stranger.json("cancel")["status"] == "cancelled"
    assert stranger.run("echo next")["answer"] == "next\n" and not is_pending(stranger)


def test_it_stops_the_conversations_next_turn_with_the_remedy(stranger, link):
    leave_unanswered(stranger, link, WAITS)
    refused = stranger.cli("run", "shell", "true", "--continue", code=1)
    assert "`guestroom cancel` ends it" in refused.said
    stranger.cli("cancel")


def test_it_can_be_followed_and_goes_on_from_unapplied_edits(stranger, link, common_host):
    stranger.run("echo 1 > a")
    before = run_count(common_host)
    leave_unanswered(stranger, link, "echo 2 | tee -a a", "--continue")
    assert stranger.cli("follow", "--apply").stdout == b"2\n"
    assert stranger.tree() == {"a": b"1\n2\n"} and run_count(common_host) == before + 1


def test_diff_shows_its_edits(stranger, link, common_host):
    done = len(list(common_host.state.glob("results/*/result.json")))
    leave_unanswered(stranger, link, "echo found > a")
    wait_until(lambda: len(list(common_host.state.glob("results/*/result.json"))) > done)
    assert b"+found" in stranger.cli("diff").stdout


def test_looking_for_a_run_that_never_started_starts_none(stranger, link, common_host):
    before = run_count(common_host)
    leave_unanswered(stranger, link, "touch never", request_lost=True)
    for command in ("cancel", "follow", "diff"):
        assert "there has been no run" in stranger.cli(command, code=1).said
    assert run_count(common_host) == before
    assert stranger.run("ls")["answer"] == ""


@pytest.mark.parametrize("request_lost", [True, False])
def test_ctrl_c_before_the_first_event_leaves_no_run(stranger, link, common_host, request_lost):
    before = run_count(common_host)
    lost = lose_once_pending(stranger, link, request_lost)
    with stranger.start("run", "shell", WAITS) as run:
        assert lost.wait(60)
        link.passes = None
        run.send_signal(signal.SIGINT)
        said = run.communicate(timeout=50)[1]
    assert (b"before the run started" if request_lost else b"Cancelled") in said
    assert run_count(common_host) == before + (not request_lost)


def interrupt_download(client, link, script, *arguments):
    """Return a list that gets the size of each piece that comes down afterwards."""
    sizes = []
    link.passes = lambda data, upward: upward or sizes.append(len(data)) or sum(sizes) < 500000
    script += "; head -c 2000000 /dev/urandom > big"
    with client.start("run", "shell", script, *arguments) as run:
        wait_until(lambda: sum(sizes) > 2000000)
        run.send_signal(signal.SIGINT)
        assert b"not here yet" in run.communicate()[1]
    later = []
    link.passes = lambda data, upward: upward or later.append(len(data)) or True
    return later


@pytest.mark.parametrize("flags", [["--all"], []])
def test_discard_downloads_nothing_and_the_next_turn_is_right(stranger, link, flags):
    stranger.write({name: "mine\n" for name in ("changed", "deleted", "same", "caf\udce9")})
    stranger.run("touch earlier")
    script = "echo agent | tee changed caf*; rm deleted"
    downloaded = interrupt_download(stranger, link, script, "--continue")
    assert len(stranger.json("discard", *flags)["discarded"]) == 1
    done = stranger.run("ls | wc -l; cat *", "--continue")
    assert done["answer"] == "4\n" + "mine\n" * 4 and sum(downloaded) < 100000
    assert (done["sent"]["files"], done["sent"]["deleted"]) == (3, 2)
    assert "kept aside" not in stranger.cli("diff").said


def test_edits_that_were_discarded_unfetched_can_still_be_applied(stranger, link):
    stranger.run("touch earlier")
    interrupt_download(stranger, link, "true", "--continue")
    stranger.cli("discard")
    assert stranger.json("diff")["state"] == "discarded"
    stranger.cli("apply")
    assert set(stranger.tree()) == {"earlier", "big"}


@pytest.mark.parametrize(
    "how, reason",
    [("operator", "operator stopped"), ("switch", "sharing off"), ("revoke", "revoked")],
)
def test_the_peer_reads_why_the_host_ended_its_run(stranger, make_host, how, reason):
    host = sharing_shell(make_host)
    peer = host.invite("stopped")
    stranger.join(peer.invite)
    # Smaller edits would come with the result, and leave nothing to fetch.
    with stranger.start("run", "shell", f"head -c 100000 /dev/urandom > b; {WAITS}") as run:
        await_line(run.stdout, "ready")
        if how == "operator":
            Admin(host).post(f"runs/{peer.get('/v1/runs').ok()['runs'][0]['id']}/stop").ok()
        else:
            host.cli(*(["share", "off"] if how == "switch" else ["revoke", "stopped"]))
        said = run.communicate()[1].decode()
    assert reason in said and "tries again" not in said and run.returncode == 1
    for command in ("follow", "cancel", "diff") if how == "revoke" else ():
        assert "revoked, which also ends its runs" in stranger.cli(command, code=1).said


def test_so_does_one_who_had_left_it_but_not_one_who_cancelled(stranger, host):
    peer = host.invite()
    stranger.join(peer.invite)

    def diff_after(stop):
        with stranger.start("run", "shell", WAITS) as run:
            await_line(run.stdout, "ready")
            run.kill()
        stop()
        peer.await_result(peer.get("/v1/runs").ok()["runs"][0]["id"])
        return stranger.cli("diff").said

    assert "was stopped" not in diff_after(lambda: stranger.cli("cancel"))
    assert "since the host has switched sharing off" in diff_after(lambda: host.cli("share", "off"))


def test_a_delta_whose_answer_is_lost_keeps_the_unapplied_edits(stranger, link):
    stranger.write({"gone": ""})
    stranger.run("echo 1 > a")
    (stranger.project / "gone").unlink()
    stranger.write({"noise": os.urandom(1 << 19)})
    whole = link.uploaded + (1 << 19)

    def passes(_, upward):
        if upward or link.uploaded < whole:
            return True
        link.passes = None
        link.cut()

    link.passes = passes
    assert stranger.run("cat a; ls", "--continue")["answer"] == "1\na\nnoise\n"
    assert link.passes is None
    assert paths(stranger.json("diff")["changes"]) == ["a"]


@pytest.mark.parametrize("how", ["cut", "unreadable", "Ctrl-C"])
def test_a_broken_delta_keeps_unapplied_edits_and_what_was_built(stranger, link, how):
    stranger.write({".gitignore": "built\n"})
    stranger.run("echo 1 | tee a built")
    stranger.write({"noise": os.urandom(2 << 20), "z": "2\n"})
    part = link.uploaded + 300000
    if how == "cut":
        link.cut_after = part
    elif how == "unreadable":
        (stranger.project / "z").chmod(0)
        bound = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
        stranger.run("true", "--continue", wrapper=bound if os.geteuid() == 0 else [], code=1)
        (stranger.project / "z").chmod(0o644)
    else:
        link.passes = lambda _, upward: link.uploaded < part
        with stranger.start("run", "shell", "true", "--continue") as run:
            wait_until(lambda: link.uploaded > part)
            run.send_signal(signal.SIGINT)
            assert run.wait() == 1
        link.cut()
        link.passes = None
    done = stranger.run("cat a built z", "--continue")
    assert done["answer"] == "1\n1\n2\n" and done["sent"]["files"] == 2
    assert paths(stranger.json("diff")["changes"]) == ["a"]
