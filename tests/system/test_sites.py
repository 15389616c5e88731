"""`sites` and `large` against programs that know where they allocate, and the sampler beside another profiler."""
import json
import re

import pytest

from harness import AGENT, PROGRAMS, compile_library, gcprof, gcprof_json, table
from known_sites import assert_near, run_known_sites
from matrix import DIAGONAL, G1, on
from obedient import ITEM, obey

ELSEWHERE = [(11, "G1"), (25, "Z"), (21, "Shenandoah")]


def sites_by_method(jvm, class_name, at="last"):
    rows = gcprof_json("sites", jvm.directory / f"run.jsonl@{at}", "--include", class_name)
    return {row["method"]: row for row in rows}


def line_of(text):
    lines = (PROGRAMS / "Allocating.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@on(DIAGONAL + ELSEWHERE)
def test_estimates_from_tiny_to_humongous(jvm):
    for site in run_known_sites(jvm, 30, 3, 2, options="sites", flags=["-Xmx2g"]):
        row = sites_by_method(jvm, site.class_name, site.gen)[site.method]
        assert (row["live_is"], row["total_is"]) == ("estimate", "estimate"), row
        assert_near(row["total"], site.total, row["total_samples"], row)
        assert_near(row["live"], site.live, row["live_samples"], row)
        assert_near(row["bytes"], site.size, row["live_samples"], row)
        assert_near(row["avg_age"], site.avg_age, row["live_samples"], row)
        assert 3 <= row["gens"] <= site.gens + 1, row


def test_a_late_leak_is_seen_as_well_as_an_early_one(jvm):
    jvm.run("Allocating", "late", 40_000, agent="sites,file=run.jsonl", flags=["-Xmx2g"])
    rows = sites_by_method(jvm, "long[]")
    for name in ("early", "late"):
        row = rows[f"Allocating.{name}"]
        assert row["live_samples"] > 500 and row["source"] == f"Allocating.java:{line_of(f'Object {name}()')}"
        assert_near(row["live"], 40_000, row["live_samples"], row)


@on([*G1, (25, "Z")])
def test_frames_of_an_unloaded_class_keep_their_names(jvm):
    result = jvm.run("Allocating", "unloaded", 60, agent="sites,file=run.jsonl", flags=["-Xmx512m"])
    assert result.stdout == "unloaded\n"
    row = sites_by_method(jvm, "char[]")["Allocating$Plugin.get"]
    assert row["source"] == f"Allocating.java:{line_of('new char[')}"
    assert_near(row["live"], 60, row["live_samples"], row)


@on(DIAGONAL + ELSEWHERE)
def test_each_large_allocation_is_reported(jvm):
    jvm.run("Allocating", "large", 200, agent="large=1m,file=run.jsonl,file=run.txt", flags=["-Xmx128m"])
    lines = (jvm.directory / "run.jsonl").read_text().splitlines()
    reported = [large for line in lines for large in json.loads(line).get("large", [])]
    assert [(large["class"], large["thread"], large["bytes"]) for large in reported] == [
        ("int[]", "größer", (1 << 20) + 16)] * 200
    place = f"Allocating.large(Allocating.java:{line_of('The large one')})"
    assert place in (jvm.directory / "run.txt").read_text()


@on(G1)
def test_following_humongous_arrays_does_not_change_how_often_g1_collects(jvm):
    without, following = (
        int(jvm.run("Allocating", "humongous", 1500, agent=agent, flags=["-Xms128m", "-Xmx128m"]).stdout.split()[1])
        for agent in (None, "sites,file=run.jsonl"))
    assert without > 30 and following <= 1.25 * without


@on([(17, "G1"), (25, "Z")])
@pytest.mark.parametrize("first", ["rival", "gcprof"])
def test_beside_a_profiler_that_holds_the_sampler(jvm, first):
    agents = [f"-agentpath:{compile_library(PROGRAMS / 'rival.c')}",
              f"-agentpath:{AGENT}=sites,budget=0%,file=run.jsonl"]
    with jvm.start("Obedient", agent=None, flags=["-Xmx128m", *agents[::1 if first == "rival" else -1]]) as program:
        obey(program, "keep 50000", "allocate 300", "gc")
        result = program.finish()
    assert "rival has the sampler" in result.stdout
    assert len(result.messages) == 1 and "another agent holds" in result.messages[0]
    rows = table(jvm.directory / "run.jsonl")
    assert all(row["total_is"] in ("at_least", "unknown") for row in rows.values())
    if jvm.collector == "G1":
        assert (rows[ITEM]["live"], rows[ITEM]["live_is"]) == (51_000, "exact")
    assert re.search("no sites|option sites", gcprof("sites", jvm.directory / "run.jsonl", status=2).stderr)


@on([(21, "G1"), (25, "Z")])
def test_the_sampler_is_given_back_when_switched_off(jvm):
    rival = compile_library(PROGRAMS / "rival.c")
    with jvm.start("Obedient", agent="sites,file=run.jsonl", flags=["-XX:+EnableDynamicAgentLoading"]) as program:
        program.expect("ready")
        jvm.jcmd(program, "JVMTI.agent_load", rival)
        assert program.expect("rival") == "rival was refused"
        obey(program, "off")
        jvm.jcmd(program, "JVMTI.agent_load", rival)
        assert program.expect("rival") == "rival has the sampler"
        obey(program, "on", "gc")
        assert ["another agent holds" in message for message in program.finish().messages] == [True]
