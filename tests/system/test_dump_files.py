"""When dumps are made, where they go, and what is left when one cannot be finished."""
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest

from dump_readers import parse_text, read_hprof, read_text, texts_in
from harness import TIMEOUT_S, collections, table
from matrix import DIAGONAL, G1, on

BOTH_ENGINES = pytest.mark.parametrize("engine", ["direct", "jvmti"])


def obey(jvm, agent, *commands):
    with jvm.start("Holders", agent=agent, flags=["-Xms128m", "-Xmx128m", "-Xmn64m"]) as program:
        program.expect("ready")
        answers = [program.ask(command, "done") for command in commands]
        return answers, program.finish()


def names(jvm):
    return sorted(path.name for path in jvm.directory.iterdir())


@BOTH_ENGINES
def test_every_and_limit_choose_the_collections(jvm, engine):
    _, result = obey(jvm, f"dump,engine={engine},every=2,limit=2,file=%n.txt,file=%n.hprof",
                     *["gc"] * 7, "on", "gc", "off", "gc", "gc", "on", "gc", "gc")
    assert names(jvm) == [f"{gen}.{kind}" for gen in (12, 2, 4) for kind in ("hprof", "txt")], result
    assert {(jvm.directory / name).stat().st_mode & 0o777 for name in names(jvm)} == {0o600}
    text = read_text(jvm.directory / "4.txt")
    assert text.heading.startswith("Heap dump after GC 4 (full)")
    assert text.counts() == read_hprof(jvm.directory / "4.hprof").counts()


@BOTH_ENGINES
def test_dumps_and_tables_share_stderr(jvm, engine):
    _, result = obey(jvm, f"dump,summary,engine={engine}", "gc", "gc")
    assert [parse_text(text).heading[:27] for text in texts_in(result.stderr)] == [
        f"Heap dump after GC {gen} (full)" for gen in (1, 2)]
    assert re.findall(r"^GC (\d+) \(full\)", result.stderr, re.MULTILINE) == ["1", "2"]
    assert result.stdout == "ready\ndone 0\ndone 0\n" and names(jvm) == []


@pytest.mark.parametrize("engine", ["engine=direct", "engine=jvmti", "exact"])
def test_a_dump_agrees_with_the_table_of_its_collection(jvm, engine):
    obey(jvm, f"dump,summary,{engine},every=3,file=run.jsonl,file=run.log", "gc", "gc", "gc")
    (text,) = texts_in((jvm.directory / "run.log").read_text())
    dump = parse_text(text)
    assert [row["gen"] for row in collections(jvm.directory / "run.jsonl")] == [1, 2, 3]
    rows = table(jvm.directory / "run.jsonl", 3, "--include", "Holders$*")
    assert {name: row["live"] for name, row in rows.items() if row["live"]} == {
        name: count for name, count in dump.counts().items() if name.startswith("Holders$")}
    size = rows["Holders$Derived"]["bytes"]
    assert dump.only("Holders$Derived").description in [f"size {size} age 3"] + [f"size {size}"] * ("jvmti" in engine)
    assert (jvm.directory / "run.log").stat().st_mode & 0o777 == 0o600


def test_a_request_overwrites_nothing_and_says_why_it_fails(jvm):
    (jvm.directory / "heap.hprof").write_text("mine")
    answers, result = obey(jvm, "off", "dump heap.hprof", "dump missing/heap.hprof", "dump .", "dump /dev/null")
    assert [answer == "done 0" for answer in answers] == [True, False, False, False]
    assert (jvm.directory / "heap.hprof").read_text() == "mine" and names(jvm) == ["heap.1.hprof", "heap.hprof"]
    causes = ["No such file", "Is a directory", "not a regular file"]
    for message, cause in zip(result.messages[-3:], causes, strict=True):
        assert cause in message


@BOTH_ENGINES
def test_a_dump_that_does_not_fit_is_refused(jvm, engine):
    """A limit on the size of files stands in for a small disk."""
    with jvm.start("Holders", agent=f"off,engine={engine}") as program:
        program.expect("ready")
        for room in (100_000, 1_500_000):  # Refused beforehand, and on the way.
            resource.prlimit(program.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
            assert program.ask("dump heap.hprof", "done") != "done 0"
            assert names(jvm) == []
        assert program.ask("dump heap.hprof.gz", "done") == "done 0"
        messages = program.finish().messages
    assert ["no room" in message for message in messages] == [True, True], messages


def await_true(condition, what):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, what
        time.sleep(0.001)
    return result


def children(pid):
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            found += map(int, path.read_text().split())
        except OSError:  # The thread has ended.
            pass
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def freeze_a_child(jvm, program, command):
    """Repeats the command until its child is stopped before it is done, and returns that child."""
    while True:
        for name in names(jvm):
            (jvm.directory / name).unlink()
        program.send(command)
        for child in await_true(lambda: children(program.pid) or names(jvm) and [None], "no child"):
            try:
                os.kill(child, signal.SIGSTOP)
            except (ProcessLookupError, TypeError):
                break
            time.sleep(0.2)
            if is_running(child) and not names(jvm):
                return child
        program.expect("done")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_ending_during_a_dump_leaves_no_child_and_no_file(jvm, ending):
    with jvm.start("Holders", agent="off,values") as program:
        program.expect("ready")
        child = freeze_a_child(jvm, program, "dump heap.hprof.gz")
        os.kill(program.pid, ending)
        program.finish(-ending if ending == signal.SIGKILL else 128 + ending)
    await_true(lambda: not is_running(child), "the child lives on")
    assert names(jvm) == []


def test_a_killed_child_costs_only_its_dump(jvm):
    with jvm.start("Holders", agent="off,values") as program:
        program.expect("ready")
        os.kill(freeze_a_child(jvm, program, "dump heap.hprof.gz"), signal.SIGKILL)
        assert program.expect("done") != "done 0" and names(jvm) == []
        assert program.ask("dump heap.hprof", "done") == "done 0"
        await_true(lambda: not children(program.pid), "a child was not reaped")
        assert len(program.finish().messages) == 1
    assert read_hprof(jvm.directory / "heap.hprof").counts()["Holders$Derived"] == 1


@on(DIAGONAL)
def test_collections_during_a_dump_are_counted_as_skipped(jvm):
    with jvm.start("Turmoil", "objects", agent="dump,limit=4,file=%n.txt", flags=["-Xmx64m", "-Xmn2m"]) as program:
        await_true(lambda: len(names(jvm)) == 4, "too few dumps")
        assert program.finish().messages == []
    gens = sorted(int(name.partition(".")[0]) for name in names(jvm))
    for previous, gen in zip(gens, gens[1:]):
        skipped = re.search(r"Skipped collections: ([\d,]+)", read_text(jvm.directory / f"{gen}.txt").heading)
        assert (int(skipped[1].replace(",", "")) if skipped else 0) == gen - previous - 1


def test_a_heap_that_cannot_be_forked_is_dumped_in_the_pause(jvm, tmp_path_factory):
    flags = ["-Xmx64m", f"-XX:AllocateHeapAt={tmp_path_factory.mktemp('heap')}"]
    with jvm.start("Holders", agent="off", flags=flags) as program:
        program.expect("ready")
        assert program.ask("dump heap.hprof", "done") == "done 0"
        assert program.finish().messages == []
    dump = read_hprof(jvm.directory / "heap.hprof")
    assert dump.counts()["Holders$InClassValue"] == 1 and dump.dangling() == set()


@on([*G1, (17, "Parallel"), (25, "Serial"), (25, "Z")])
def test_snapshots_under_churn(jvm):
    """tests/bench/dumps.py has the long form."""
    flags = ["-Xmx128m", "-Xmn16m", "-XX:CompileThresholdScaling=0.05"]
    count = 4 if jvm.collector == "Z" else 12
    result = jvm.run("Snapshots", count, count // 2, agent="summary,file=run.jsonl", flags=flags)
    assert (result.stdout, result.messages) == ("children 0\n", [])
    for path in jvm.directory.glob("kept-*"):
        dump = read_hprof(path)
        assert dump.dangling() == set() and sum(thread.name == "worker" for thread in dump.threads) == 100


@on([(21, "Z"), (25, "Z"), (25, "Shenandoah")])
def test_a_walk_survives_virtual_threads_under_construction(jvm):
    """Interpreted, the threads spend most of their time where a visit would crash HotSpot."""
    assert jvm.run("Spawning", agent="off,engine=jvmti,file=run.jsonl", flags=["-Xint", "-Xmx128m"]).messages == []
