"""Reaching a JVM from outside: gcprof run, attach and ctl, jcmd and jattach."""
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness import AGENT, ANALYZER, Process, collections, gcprof, run, table
from matrix import DIAGONAL, on
from obedient import ITEM, THOROUGH, names, obey, text_tables, unshare

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
STRANGER = ["setpriv", "--reuid=12345", "--regid=12345", "--clear-groups"]
# A stranger could not otherwise read a JDK or a build in root's home.
READING = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


def status(pid):
    return dict(line.split(": ", 1) for line in gcprof("ctl", pid, "status").stdout.splitlines())


def refusal(*arguments, **options):
    result = gcprof(*arguments, status=2, **options)
    assert result.stdout == "" and len(result.stderr.splitlines()) == 1
    return result.stderr


def test_run_passes_options_arguments_and_the_exit_status(jvm):
    command = jvm.command("Obedient", "gc", "exit 5", agent=None)
    result = gcprof("run", "-o", "file=run.jsonl", "-o", "file=run.txt", "--", *command, cwd=jvm.directory, status=5)
    assert (result.stdout, result.stderr) == ("gc done\n", "")
    assert names(jvm.directory) == ["run.jsonl", "run.txt"]
    assert text_tables(gcprof("run", *command, status=5).stderr) == [(1, "full")]
    assert "cannot run missing/java: No such file" in refusal("run", "--", "missing/java")


def test_run_reaches_a_jvm_through_a_script_and_keeps_out_of_its_signals(jvm):
    command = ["sh", "-c", 'exec "$@"', "sh", *jvm.command("Obedient", "gc", agent=None)]
    with Process([ANALYZER, "run", "-o", "file=a b.jsonl", "--", *command], jvm.directory) as program:
        program.expect("ready")
        obey(program, "sleep 1")
        os.kill(program.pid, signal.SIGTERM)
        assert program.popen.wait(60) == 128 + signal.SIGTERM
    assert table(jvm.directory / "a b.jsonl")[ITEM]["live"] == 1000


@on([(11, "G1"), *DIAGONAL])
def test_attach_binds_loaded_classes_and_counts_at_once(jvm):
    caller = jvm.directory / "100%n"
    caller.mkdir()
    with jvm.start("Obedient", "gen", "gc 2", agent=None, flags=["-Xcheck:jni"]) as program:
        program.expect("ready")
        assert "has no agent" in refusal("ctl", program.pid, "status")
        assert 'did you mean "summary"?' in refusal("attach", program.pid, "sumary")
        assert "cannot write /missing/run.txt" in refusal("attach", program.pid, "file=/missing/run.txt")
        assert "state: on" in gcprof("attach", program.pid, f"file=run.jsonl,{THOROUGH}", cwd=caller).stdout
        gen = int(obey(program, "gc", "gen"))
        assert obey(program, "summary") == "0"
        assert "WARNING" not in program.finish().stdout
    assert [row["gen"] for row in collections(caller / "run.jsonl")] == [gen, gen]
    item = table(caller / "run.jsonl", "first")[ITEM]
    assert item["live"] == 1000 and item["age_is"] in ("at_least", "unknown")


@on([(21, "G1", "-XX:-EnableDynamicAgentLoading", "-XX:+DisableAttachMechanism")])
def test_ctl_controls_an_agent_loaded_at_start_up(jvm):
    caller = jvm.directory / "caller"
    caller.mkdir()
    with jvm.start("Obedient", "gc", agent="off,file=run.jsonl") as program:
        program.expect("ready")
        assert status(program.pid).items() >= {"state": "off", "gen": "1", "options": "off,file=run.jsonl"}.items()
        summary = gcprof("ctl", program.pid, "summary").stdout
        assert text_tables(summary) == [(1, "request")] and ITEM in summary
        for name in ("heap.hprof", "heap.1.hprof"):
            assert gcprof("ctl", program.pid, "dump", "heap.hprof", cwd=caller).stdout == f"{caller / name}\n"
        assert "missing/heap.hprof: No such file" in refusal("ctl", program.pid, "dump", "missing/heap.hprof")
        assert gcprof("ctl", program.pid, "on").stdout == "on\n"
        obey(program, "gc")
        assert "unknown option" in refusal("attach", program.pid, "nonsense")
        gcprof("attach", program.pid, "file=run.jsonl,file=run.txt", cwd=jvm.directory)
        obey(program, "gc")
        assert gcprof("ctl", program.pid, "off").stdout == "off\n"
        obey(program, "gc")
        program.finish()
    assert [row["gen"] for row in collections(jvm.directory / "run.jsonl")] == [1, 2, 3]
    assert text_tables((jvm.directory / "run.txt").read_text()) == [(3, "full")]
    assert table(caller / "heap.1.hprof")[ITEM]["live"] == 1000


@on([(17, "G1"), (25, "G1")])
def test_jcmd_and_jattach_apply_new_options_again_and_again(jvm):
    copy = shutil.copy(AGENT, jvm.directory / "copy.so")
    with jvm.start("Obedient", agent=None) as program:
        program.expect("ready")
        assert "return code: 0" in jvm.jcmd(program, "JVMTI.agent_load", AGENT, "summary,file:0.txt")
        assert "return code: -1" in jvm.jcmd(program, "JVMTI.agent_load", AGENT, "summary,top=3")
        obey(program, "gc")
        threads = len(os.listdir(f"/proc/{program.pid}/task"))
        for i in range(1, 21):
            engine = "jvmti" if i % 3 == 0 else "auto"
            run(["jattach", program.pid, "load", copy if i % 2 else AGENT, "true", f"file={i}.txt,engine={engine}"])
            obey(program, "gc", "summary")
        assert len(os.listdir(f"/proc/{program.pid}/task")) < threads + 10
        assert len(program.finish().messages) == 1
    for i in range(1, 21):
        assert text_tables((jvm.directory / f"{i}.txt").read_text())[-2:] == [(i + 1, "full"), (i + 1, "request")]


@pytest.mark.parametrize("flag, reason", [("-XX:-EnableDynamicAgentLoading", "Dynamic agent loading is not enabled"),
                                          ("-XX:+DisableAttachMechanism", "-XX:+DisableAttachMechanism")])
def test_a_jvm_that_forbids_attaching_is_left_alone(jvm, flag, reason):
    with jvm.start("Obedient", agent=None, flags=[flag]) as program:
        program.expect("ready")
        assert reason in refusal("attach", program.pid)
        assert program.finish().stdout == "ready\n"


def test_attach_waits_for_a_jvm_that_is_starting(jvm):
    with jvm.start("Obedient", agent=None) as program:
        gcprof("attach", program.pid, "off")
        assert program.finish().stdout == "ready\n"


def test_what_is_no_jvm_gets_no_signal():
    with Process(["cat"]) as program:
        assert f"process {program.pid} is not a JVM" in refusal("attach", program.pid)
        os.kill(program.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, program.pid, os.WSTOPPED)
        assert "is stopped" in refusal("ctl", program.pid, "on")
        os.kill(program.pid, signal.SIGCONT)
        program.finish()
    assert "there is no process" in refusal("ctl", program.pid, "on")
    assert "not a process id" in refusal("ctl", "java", "on")
    assert 'did you mean "status"' in refusal("ctl", program.pid, "stats")
    assert "takes a FILE" in refusal("ctl", program.pid, "dump")


def test_a_jvm_in_a_container_is_reached_from_outside(jvm):
    """The container has its own pids, network and /tmp, and sees neither the agent nor the caller's folder."""
    inside = jvm.command("Obedient", agent=None)
    classes = inside[inside.index("-cp") + 1]
    inside[inside.index("-cp") + 1] = "/mnt"
    script = f'mount --bind "$0" /mnt && mount -t tmpfs none "{AGENT.parent}" && mount -t tmpfs none /tmp && exec "$@"'
    command = [*unshare("--mount", "--net", "--pid", "--fork", "--mount-proc"), "sh", "-c", script, classes, *inside]
    with Process(command, Path("/")) as program:
        program.expect("ready")
        pid = int(Path(f"/proc/{program.pid}/task/{program.pid}/children").read_text())
        assert "unknown option" in refusal("attach", pid, "nonsense")
        gcprof("attach", pid, "file=/tmp/run.txt")
        assert gcprof("ctl", pid, "dump", "heap.hprof", cwd=jvm.directory).stdout == "./heap.hprof\n"
        assert obey(program, "gc", "summary") == "0"
        assert names(Path(f"/proc/{pid}/root/tmp")) == [".java_pid1", "hsperfdata_root", "run.txt"]
        program.finish()
    assert table(jvm.directory / "heap.hprof")[ITEM]["live"] == 1000


@as_root
def test_root_reaches_another_users_jvm(jvm):
    with Process([*STRANGER, *READING, *jvm.command("Obedient", agent=None, flags=["-XX:-UsePerfData"])]) as program:
        program.expect("ready")
        gcprof("attach", program.pid, "off")
        assert ITEM in gcprof("ctl", program.pid, "summary").stdout
        program.finish()


@as_root
def test_another_user_is_not_served(jvm):
    client = """if True:
        import socket, sys
        channel = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        channel.connect("\\0" + sys.argv[1])
        try:
            channel.send(b"off")
            print(channel.recv(100).decode(), end="")
        except ConnectionError:
            pass
    """
    with jvm.start("Obedient") as program:
        program.expect("ready")
        ask = [sys.executable, "-c", client, f"gcprof-control-{os.stat('/proc/self/ns/pid').st_ino}-{program.pid}"]
        assert run([*STRANGER, *ask], cwd=Path("/")).stdout == ""
        assert status(program.pid)["state"] == "on"
        assert run(ask).stdout == "+off\n"
