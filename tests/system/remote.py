"""Drives a program that obeys programs/Remote.java, and holds its tables against jcmd's histograms."""
import re
import time
from collections.abc import Iterable
from pathlib import Path

from harness import TIMEOUT_S, Jvm, Process, Row, collections, gcprof, gcprof_json, parse_histogram

Counts = dict[str, tuple[int, int]]
# What JDK 17 fills gaps with.
FILLER_17 = ("int[]", "java.lang.Object")


def command(program: Process, letter: str) -> int:
    """Returns Gen after the command."""
    return int(program.ask(letter, "gen ").split()[1])


def run_until(program: Process, gen: int) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while command(program, "n") < gen:
        assert time.monotonic() < deadline, f"no collection {gen}: {program.result()}"
        time.sleep(0.02)


def await_table(recording: Path, gen: int) -> list[Row]:
    """The rows of a table that a running JVM is about to write."""
    deadline = time.monotonic() + 60
    while gcprof("show", f"{recording}@{gen}", "--top", 1, status=None).status != 0:
        assert time.monotonic() < deadline, f"no table {gen}, but only {collections(recording)[-3:]}"
        time.sleep(0.05)
    return gcprof_json("show", f"{recording}@{gen}", "--top", 0)


def _add_up(classes: Iterable[tuple[str, int, int]]) -> Counts:
    """By name, without a hidden class's address, which each tool spells in its own way."""
    counts: Counts = {}
    for name, live, size in classes:
        name = re.sub(r"[./+]0x[0-9a-f]+", "", name)
        if live:
            before = counts.get(name, (0, 0))
            counts[name] = (before[0] + live, before[1] + size)
    return counts


def live_counts(rows: Iterable[Row]) -> Counts:
    return _add_up((row["class"], row["live"], row["bytes"]) for row in rows)


def histogram(jvm: Jvm, program: Process) -> Counts:
    classes = parse_histogram(jvm.jcmd(program, "GC.class_histogram"))
    return _add_up((name, *figures) for name, figures in classes.items())


def without_filler(jvm: Jvm, counts: Counts) -> Counts:
    return {name: figures for name, figures in counts.items() if jvm.version > 17 or name not in FILLER_17}


def quiet_collection(jvm: Jvm, program: Process) -> tuple[int, Counts]:
    """A System.gc() between two equal histograms: its Gen, and what it must have found.

    Even a program at rest changes a little, as cleaners run and the compiler resolves constants, so this tries again.
    """
    for _ in range(2):
        command(program, "g")
    after = without_filler(jvm, histogram(jvm, program))
    for _ in range(20):
        before = after
        gen = command(program, "g")
        after = without_filler(jvm, histogram(jvm, program))
        if before == after:
            return gen, after
    raise AssertionError(f"the heap does not come to rest: {differences(before, after)}")


def differences(found: Counts, expected: Counts) -> dict[str, object]:
    return {name: (found.get(name), expected.get(name)) for name in sorted(found.keys() | expected.keys())
            if found.get(name) != expected.get(name)}


def assert_agrees_with_jcmd(jvm: Jvm, program: Process, recording: Path) -> list[Row]:
    """Brings on a full collection in a program at rest, and returns the rows of its table."""
    gen, expected = quiet_collection(jvm, program)
    rows = await_table(recording, gen)
    wrong = differences(without_filler(jvm, live_counts(rows)), expected)
    assert not wrong, f"(gcprof, jcmd) at GC {gen} of {program.command}: {wrong}"
    inexact = [row for row in rows if row["live_is"] != "exact" and row["class"] in expected]
    assert not inexact, f"GC {gen} of {program.command}: {inexact[:5]}"
    return rows
