"""Whatever goes wrong, the application does as it would without the agent, and what was recorded can be read."""
import os
import signal
from pathlib import Path

import pytest

from harness import AGENT, PROGRAMS, collections, compile_library, gcprof, run, table
from matrix import DIAGONAL, on
from obedient import ITEM, SMALL, THOROUGH, names, obey, wait_for

WORK = ["allocate 30", "gc", "keep 500", "allocate 30", "gc", "exit 4"]
WORK_OUTPUT = "allocate done\ngc done\nkeep done\nallocate done\ngc done\n"


def assert_recorded(recording, live=1500):
    assert table(recording)[ITEM]["live"] == live


def processes_in(group):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, own_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        found += [stat.parent.name] if own_group == str(group) and state != "Z" else []
    return found


@on([*DIAGONAL, (17, "G1"), (25, "Z")])
def test_the_last_table_of_an_exhausted_heap_names_the_culprit(jvm):
    result = jvm.run("Obedient", "exhaust", agent="file=run.jsonl", flags=["-Xmx24m"], status=1)
    assert "OutOfMemoryError" in result.stderr and result.messages == []
    rows = table(jvm.directory / "run.jsonl")
    assert rows["Obedient$Link"]["bytes"] + rows["long[]"]["bytes"] > 12 << 20


@on([(17, "G1"), (25, "Serial")])
def test_the_last_table_is_there_when_the_jvm_quits_for_lack_of_heap(jvm):
    flags = ["-Xmx24m", "-XX:+ExitOnOutOfMemoryError"]
    jvm.run("Obedient", "exhaust", agent="file=run.jsonl", flags=flags, status=3)
    rows = table(jvm.directory / "run.jsonl")
    assert rows["Obedient$Link"]["bytes"] + rows["long[]"]["bytes"] > 12 << 20


@on(DIAGONAL)
def test_exhausted_metaspace(jvm):
    result = jvm.run("Obedient", "metaspace", "gc", agent="file=run.jsonl", flags=["-XX:MaxMetaspaceSize=8m"])
    assert result.stdout == "metaspace Metaspace\ngc done\nready\n" and result.messages == []
    items = [row for row in table(jvm.directory / "run.jsonl").values() if row["class"] == ITEM]
    assert items[0]["live"] == 1000


@on([(17, "G1"), (25, "Parallel")])
@pytest.mark.parametrize("ending, status", [("exit 4", 4), ("halt 5", 5), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_an_end_in_mid_table_and_mid_dump(jvm, ending, status):
    agent = "summary,dump,limit=0,top=0,file=run.jsonl,file=due.hprof"
    with jvm.start("Obedient", "chain 200000", "gc", "load", "dumping asked.hprof", agent=agent,
                   flags=["-Xmx128m", "-Xmn4m"]) as program:
        program.expect("ready")
        wait_for(lambda: {"asked.hprof", "due.hprof"} <= set(names(jvm.directory)))
        if isinstance(ending, str):
            program.send(ending)
        else:
            os.kill(program.pid, ending)
        program.popen.wait(60)
        assert program.finish(status).stdout == "chain done\ngc done\nload done\ndumping done\nready\n"
        wait_for(lambda: not processes_in(program.pid))
    assert collections(jvm.directory / "run.jsonl")
    assert all(name.endswith((".hprof", ".jsonl")) for name in names(jvm.directory))
    for dump in jvm.directory.glob("*.hprof"):
        assert dump.read_bytes()[-9:] == b"\x2c" + bytes(8), "no HEAP DUMP END record"
        dump.unlink()


def with_faults(jvm, agent, call, period, seed, *commands):
    library = compile_library(PROGRAMS / "faults.c")
    flags = [*SMALL, "-Xlog:disable", f"-agentpath:{AGENT}={agent}", f"-agentpath:{library}={call},{period},{seed}"]
    return jvm.run("Obedient", *commands, agent=None, flags=flags, env={"LD_PRELOAD": library}, status=4, timeout=120)


@on([(17, "G1"), (25, "Serial"), (21, "Shenandoah")])
@pytest.mark.parametrize("call, periods", [("malloc", (1, 30, 300, 3000)), ("thread", (1, 2, 3))])
def test_failed_calls(jvm, call, periods):
    """GCPROF_FAULT_SEEDS=100 makes this a long search."""
    for seed in range(int(os.environ.get("GCPROF_FAULT_SEEDS", 1))):
        for period in periods:
            name = f"{period}-{seed}"
            agent = f"summary,dump,sites,limit=2,file={name}.jsonl,file={name}.txt,file={name}.hprof.gz"
            result = with_faults(jvm, agent, call, period, seed, *WORK)
            assert result.stdout == WORK_OUTPUT and len(result.messages) == len(result.stderr.splitlines())
            shown = gcprof("show", jvm.directory / f"{name}.jsonl", "--all", "--format", "csv", "--include", ITEM,
                           status=None)
            assert shown.status == 0 or (jvm.directory / f"{name}.jsonl").stat().st_size == 0, shown
            for row in (line.split(",") for line in shown.stdout.splitlines()[1:]):
                assert row[10] != "exact" or row[5] in ("1000", "1500"), (result, row)
    assert (jvm.directory / "injected").stat().st_size > 0


def test_a_failed_fork_still_gives_the_dump(jvm):
    commands = ["chain 700000", "dump heap.hprof", "summary", "exit 4"]
    result = with_faults(jvm, "file=run.jsonl,maxpause=0ms", "fork", 1, 0, *commands)
    assert result.stdout == "chain done\ndump 0\nsummary 0\n"
    assert (jvm.directory / "injected").stat().st_size > 0
    for name in ("heap.hprof", "run.jsonl"):
        assert table(jvm.directory / name)["Obedient$Link"]["live"] == 700_000


def test_loaded_twice_the_later_options_hold(jvm):
    copy = jvm.directory / "copy.so"
    copy.write_bytes(AGENT.read_bytes())
    flags = [f"-agentpath:{AGENT}=file=first.jsonl", f"-agentpath:{copy}=file=second.jsonl"]
    result = jvm.run("Obedient", *WORK, agent="file=third.jsonl", flags=flags, status=4)
    assert (result.stdout, result.stderr) == (WORK_OUTPUT, "")
    assert names(jvm.directory) == ["copy.so", "third.jsonl"]
    assert_recorded(jvm.directory / "third.jsonl")


def test_a_child_jvm_inherits_the_agent_and_gets_a_file_of_its_own(jvm):
    env = {"JAVA_TOOL_OPTIONS": f"-agentpath:{AGENT}=file=run.jsonl"}
    result = jvm.run("Obedient", "spawn", "gc", agent=None, env=env)
    assert result.stdout == "keep done\ngc done\nspawn 7\ngc done\nready\n" and result.messages == []
    assert_recorded(jvm.directory / "run.jsonl", 1000)
    assert_recorded(jvm.directory / "run.1.jsonl")


@on([
    (17, "G1", "-XX:StartFlightRecording=filename=run.jfr,settings=profile"),
    (25, "Parallel", "-XX:StartFlightRecording=filename=run.jfr,settings=profile,path-to-gc-roots=true"),
    (21, "G1", "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"),
    (17, "Parallel", "-XX:+UseNUMA", "-XX:+UseNUMAInterleaving"),
    (25, "G1", "-XX:+UseNUMA"),
    (21, "G1", "-XX:+UseLargePages"),
    (25, "Parallel", "-XX:+UseTransparentHugePages"),
    (17, "G1", "-XX:-UsePerfData"),
    (21, "Parallel", "-XX:-UsePerfData"),
    (25, "Serial", "-XX:+PerfDisableSharedMem"),
    (17, "Serial", "-XX:-UseTLAB"),
    (25, "G1", "-XX:-UseTLAB"),
    (21, "G1", "-Xshare:off"),
    (21, "Serial", "-Xrs"),
])
def test_beside_other_tools_and_under_rare_flags(jvm):
    result = jvm.run("Obedient", *WORK, agent=f"file=run.jsonl,{THOROUGH}", flags=[*SMALL, "-Xlog:disable"], status=4)
    assert result.stdout.endswith(WORK_OUTPUT)
    assert [message for message in result.messages if "using the jvmti engine" not in message] == []
    assert_recorded(jvm.directory / "run.jsonl")


@pytest.mark.parametrize("first", [True, False])
def test_beside_an_agent_that_tags_walks_and_binds(jvm, first):
    agents = [f"-agentpath:{AGENT}=file=run.jsonl", f"-agentpath:{compile_library(PROGRAMS / 'neighbour.c')}"]
    result = jvm.run("Obedient", *WORK, agent=None, flags=[*SMALL, *agents[::1 if first else -1]], status=4)
    assert result.stdout == WORK_OUTPUT + "neighbour saw collections and binds, and its tag is intact\n"
    assert_recorded(jvm.directory / "run.jsonl")


@on([(17, "Epsilon"), (25, "Epsilon")])
def test_epsilon_never_collects_but_answers_requests(jvm):
    with jvm.start("Obedient", agent="file=run.jsonl", flags=["-Xmx128m", "-Xlog:disable"]) as program:
        assert obey(program, "allocate 10", "gc", "summary") == obey(program, "dump heap.hprof") == "0"
        program.finish()
    assert [(row["gen"], row["kind"]) for row in collections(jvm.directory / "run.jsonl")] == [(0, "request")]
    assert_recorded(jvm.directory / "run.jsonl", 1000)


@on([(17, "G1"), (25, "G1")])
def test_classes_from_an_archive_are_counted_and_bound(jvm):
    make, use = ("-XX:AOTCacheOutput", "-XX:AOTCache") if jvm.version >= 25 else ("-XX:ArchiveClassesAtExit",
                                                                                  "-XX:SharedArchiveFile")
    classes = jvm.command("Obedient")[-2]
    run([jvm.jdk.tool("jar"), "cf", "app.jar", "-C", classes, "."], cwd=jvm.directory)
    java = [jvm.jdk.tool("java"), "-XX:+UseG1GC", "-cp", "app.jar"]
    if jvm.version < 25 and run([*java, "-Xshare:on", "-version"], status=None).status != 0:
        pytest.skip("this JDK has no base archive")
    run([*java, f"{make}=app.cache", "Obedient"], cwd=jvm.directory)
    result = run([*java, f"{use}=app.cache", "-Xlog:class+load:file=loaded.log", f"-agentpath:{AGENT}=file=run.jsonl",
                  "Obedient", "keep 500", "gc", "summary"], cwd=jvm.directory)
    assert (result.stdout, result.stderr) == ("keep done\ngc done\nsummary 0\nready\n", "")
    assert "Obedient source: shared objects file" in (jvm.directory / "loaded.log").read_text()
    assert_recorded(jvm.directory / "run.jsonl")
