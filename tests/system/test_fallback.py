"""A JVM whose exported offsets are missing or wrong gets the jvmti engine and one line, never a crash or a wrong table.

A few offsets are spoiled at each run. GCPROF_ALL_OFFSETS=1 tries every one that the agent names, in each way.
"""
import os
import random
import re

import pytest

from harness import PROGRAMS, ROOT, compile_library, gcprof_json
from matrix import DIAGONAL, G1, PAIRS, on
from obedient import ITEM, SMALL, THOROUGH

ALL = "GCPROF_ALL_OFFSETS" in os.environ
HIDDEN = 0
WORK = ["allocate 20", "gc", "keep 500", "allocate 20", "summary", "gc"]


def tamper(options=""):
    return f"-agentpath:{compile_library(PROGRAMS / 'tamper.c')}{options}"


def run_spoiled(jvm, entry, shift):
    """Checks the tables, and returns the agent's messages."""
    recording = jvm.directory / f"{entry}{shift}.jsonl".replace(",", "")
    result = jvm.run("Obedient", *WORK, agent=f"file={recording},{THOROUGH}", timeout=60,
                     flags=[*SMALL, tamper(f"={entry},{shift}")])
    assert result.stdout == "allocate done\ngc done\nkeep done\nallocate done\nsummary 0\ngc done\nready\n", result
    rows = gcprof_json("show", recording, "--all", "--include", ITEM)
    exact = [(row["live"], row["bytes"]) for row in rows if row["live_is"] == "exact"]
    assert set(exact) == {(1000, 24_000), (1500, 36_000)} and exact[-2:] == [(1500, 36_000)] * 2, result
    return result.messages


@on(G1)
@pytest.mark.parametrize("entry, shift", [("Klass,_layout_helper", HIDDEN), ("Klass,_layout_helper", 4),
                                          ("Klass,_name", 8)])
def test_a_spoiled_offset_brings_the_jvmti_engine(jvm, entry, shift):
    messages = run_spoiled(jvm, entry, shift)
    assert len(messages) == 1 and "using the jvmti engine" in messages[0]
    assert shift != HIDDEN or "Klass::_layout_helper" in messages[0]


@on(PAIRS if ALL else DIAGONAL)
def test_no_offset_is_taken_on_trust(jvm):
    source = "".join(path.read_text() for path in (ROOT / "agent/hotspot").glob("*.c"))
    named = {",".join(pair) for pair in re.findall(r"(\w+)::(\w+)", source)}
    entries = sorted(named.intersection(jvm.run("Obedient", agent=None, flags=[tamper()]).stdout.splitlines()))
    assert len(entries) > 30
    cases = [(entry, shift) for entry in entries for shift in (HIDDEN, 8, -8)]
    failures = []
    for entry, shift in cases if ALL else random.Random(jvm.version).sample(cases, 6):
        try:
            run_spoiled(jvm, entry, shift)
        except AssertionError as failure:
            failures.append(f"{entry},{shift}: {failure}")
    assert not failures, "\n".join(failures)
