"""After a full collection, Live and Bytes of every class equal jcmd's GC.class_histogram."""
import dataclasses
import re

from matrix import LAYOUTS, PAIRS, on
from remote import FILLER_17, assert_agrees_with_jcmd, await_table, command, histogram, live_counts

AGENT = "summary,file=run.jsonl"
GAPS = 5000  # As in Menagerie.


@on(PAIRS + LAYOUTS)
def test_every_class_equals_the_histogram(jvm):
    with jvm.start("Menagerie", agent=AGENT, flags=["-Xmx256m"]) as program:
        program.expect("gen ")
        rows = assert_agrees_with_jcmd(jvm, program, jvm.directory / "run.jsonl")
        assert program.finish().messages == []
    assert not [row for row in rows if "Filler" in row["class"]]
    # A class is its name and its loader.
    copies = [row for row in rows if re.fullmatch(r"Throwaway\$\w+", row["class"]) and row["live"]]
    assert sorted(row["live"] for row in copies) == [10 + kind for kind in range(30) if kind % 5 < 2]
    assert len({row["loader"] for row in copies}) == len(copies)


@on([pair for pair in PAIRS if pair[0] == 17])
def test_filler_that_passes_for_a_class_is_not_called_exact(jvm):
    compacting = dataclasses.replace(jvm, collector="Serial", flags=["-XX:MarkSweepDeadRatio=0"])
    with compacting.start("Menagerie", agent=None, flags=["-Xmx256m"]) as program:
        program.expect("gen ")
        real = histogram(compacting, program)
    with jvm.start("Menagerie", agent=AGENT, flags=["-Xmx256m"]) as program:
        program.expect("gen ")
        rows = await_table(jvm.directory / "run.jsonl", command(program, "g"))
    rows = [row for row in rows if row["class"] in FILLER_17]
    assert len(rows) == 2
    for row in rows:
        # Two runs differ by a few objects, and the gaps would add thousands.
        excess = row["live"] - real[row["class"]][0]
        assert excess > -GAPS / 10 and (excess < GAPS / 10 or row["live_is"] != "exact"), row


@on(PAIRS)
def test_a_walk_between_collections_finds_what_the_histogram_does(jvm):
    with jvm.start("Menagerie", agent=AGENT, flags=["-Xmx256m"]) as program:
        program.expect("gen ")
        gen = command(program, "s")
        found = live_counts(await_table(jvm.directory / "run.jsonl", gen))
        expected = histogram(jvm, program)
        assert program.finish().messages == []
    own = [name for name in expected if name.startswith(("Menagerie", "Throwaway", "Virtual"))]
    assert {"Virtual$OnStack", "Menagerie$Base", "Menagerie$Größe"} < set(own)
    assert {name: found.get(name) for name in own} == {name: expected[name] for name in own}
