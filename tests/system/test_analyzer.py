"""show, gcs, diff and merge against known answers, and what they do with bad input."""
import gzip
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ANALYZER, ROOT, Process, collections, gcprof, gcprof_csv, gcprof_json, table
from histograms import histogram

# Written by version 1. Every later version must read it alike, so it never changes.
RECORDING = Path(__file__).parent / "fixtures/recording-v1.jsonl"
LINES = RECORDING.read_bytes().splitlines(keepends=True)
ODD_NAME = '=Größe,"x"\x1b[2J'


def figures(row, *names):
    return tuple(row[name] for name in names)


def test_version_1_opens_whole():
    assert gcprof("show", RECORDING, "--all", "--format", "csv").stdout == '''\
gen,class,loader,total,new,live,bytes,avg_age,gens,new_is,live_is,age_is,total_is,\
total_samples,new_samples,live_samples,age_samples
4,com.shop.Order,app,1500,1000,1000,24000,1.5,2,exact,exact,exact,exact,0,0,0,0
4,byte[],boot,300,300,100,4000,1,1,exact,exact,exact,exact,0,0,0,0
4,com.shop.Main$$Lambda/0x00007f01,app,1,0,1,16,4,1,exact,exact,exact,exact,0,0,0,0
5,com.shop.Order,app,3500,2000,3000,72000,1.5,3,estimate,kept,estimate,estimate,40,40,0,400
5,byte[],boot,300,0,100,4000,2,1,exact,kept,kept,exact,0,0,0,0
8,long[],boot,1,1,1,2097152,0,1,exact,exact,exact,exact,0,0,0,0
8,com.shop.Order,app,5500,2000,5000,120000,3.1,4,estimate,exact,estimate,estimate,80,40,0,500
8,byte[],boot,300,0,50,2000,5,1,exact,exact,exact,exact,0,0,0,0
8,"'=Größe,""x""\x1b[2J",com.shop.Loader#1,2,,2,48,8,1,unknown,exact,at_least,at_least,0,0,0,0
'''
    assert gcprof("gcs", RECORDING, "--format", "csv").stdout == """\
gen,kind,time_s,pause_ms,gcprof_ms,live,bytes,live_is,heap_before,heap_after
4,full,1.5,12.4,1.1,1101,28016,exact,900000,30000
5,young,2.75,3,0.25,3100,76000,kept,,
8,request,4,,9,5053,2219200,exact,,
"""
    text = gcprof("show", RECORDING).stdout
    assert "Orphaned objects: 50 (2.0 KB) at GC 8\nTables lost so far: 2\n" in text
    assert 'long[] of 2.0 MB in thread "main" at 3.90 s\n    at java.util.Arrays.copyOf(Arrays.java:3585)\n' in text


def test_the_documented_example_reads_as_described():
    example = (ROOT / "docs/formats.md").read_text().split("```json\n")[1].split("```")[0]
    [row] = gcprof_json("show", "-", stdin=example.encode())
    assert figures(row, "class", "total", "new", "live", "bytes", "avg_age", "gens", "live_is") == (
        "com.shop.Order", 1600, 600, 300, 7200, 1.333, 2, "kept")


def test_names_stay_text():
    assert ODD_NAME in table(RECORDING)
    for command in ("show", "diff"):
        text = gcprof(command, RECORDING).stdout
        assert "\\u001b[2J" in text and "\x1b" not in text


def test_table_options():
    def names(*options):
        return [row["class"] for row in gcprof_json("show", RECORDING, *options)]

    assert names("--top", 2, "--sort", "live") == ["com.shop.Order", "byte[]"]
    assert names("--include", "*[]", "--include", "com.*", "--exclude", "byte[]") == ["long[]", "com.shop.Order"]
    assert names("--sort", "age")[0] == ODD_NAME
    assert names("--include", "nothing") == []
    assert [row["gen"] for row in gcprof_json("gcs", RECORDING, "--sort", "pause_ms")] == [4, 5, 8]
    assert [row["gen"] for row in gcprof_json("gcs", RECORDING, "--exclude", "young")] == [4, 8]


def test_inputs_may_be_gzipped_piped_or_picked(tmp_path):
    packed = tmp_path / "run@host"
    packed.write_bytes(gzip.compress(RECORDING.read_bytes()))
    assert table(packed, 5) == table(RECORDING, 5) != table(RECORDING, "first") == table(RECORDING, 4)
    assert gcprof_json("show", packed) == gcprof_json("show", "-", stdin=packed.read_bytes())
    assert gcprof_json("diff", "-@4", "-@8", stdin=RECORDING.read_bytes()) == gcprof_json("diff", RECORDING)


def test_a_title_and_log_prefixes_are_passed_over():
    logged = b"".join(b"2027-01-04T10:00:00Z shop[7]: " + line for line in RECORDING.read_bytes().splitlines(True))
    expected = gcprof("show", RECORDING, "--all").stdout
    assert gcprof("show", "-", "--all", stdin=b"# Tuesday's run\r\n\r\n" + logged).stdout == expected


def test_a_reformatted_or_later_recording_reads_alike(tmp_path):
    lines = [{**json.loads(line), "later": [{"a": "}"}]} for line in LINES]
    lines.insert(2, {"another kind of line": 1})
    path = tmp_path / "run.jsonl"
    path.write_text("\ufeff" + "\r\n\r\n".join(json.dumps(line, sort_keys=True) for line in lines))
    assert gcprof("show", path, "--all").stdout == gcprof("show", RECORDING, "--all").stdout


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 0)[:-8]])
def test_a_cut_off_recording_is_read_up_to_the_cut(pack):
    result = gcprof("gcs", "-", "--format", "json", stdin=pack(RECORDING.read_bytes()[:-200]))
    assert [row["gen"] for row in json.loads(result.stdout)] == [4, 5]
    [message] = result.messages
    assert "cut off" in message and "GC 5" in message


@pytest.mark.parametrize("content, cause", [
    (b"", "it is empty"),
    (b"Dear diary\n", "line 1: not a recording"),
    (b'{"name": "package"}\n', "line 1: not a recording"),
    (histogram([("A", 1, 16)]).encode("utf-16"), "line 1: the text is UTF-16"),
    (LINES[0], "no collection was recorded"),
    (b"".join(LINES).replace(b'"version":1', b'"version":2'), "line 1: the recording has version 2"),
    (b"".join(LINES[1:]), "line 1: the recording's heading is missing"),
    (b"".join(LINES[:2] + LINES[3:]), "line 3: GC 8 builds on a line that is missing"),
    (b"".join([*LINES[:2], LINES[2][:300] + b"\n", LINES[3]]), "line 3: damaged at column"),
    (b"".join(LINES).replace(b'"classes_gone":[3]', b'"classes_gone":[77]'), "line 3: classes_gone: unknown id 77"),
    (b"".join(LINES).replace(b"[2,0,-50,", b"[2,0,-500,"), "line 4: the figures of byte[] are impossible"),
    (gzip.compress(b"".join(LINES))[:20] + bytes(range(256)), "the gzip data is damaged"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_gets_one_line(tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    result = gcprof("show", "bad", cwd=tmp_path, status=2)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    assert result.stderr.startswith("gcprof: bad: ") and cause in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["shwo"], "the nearest is 'show'"),
    (["show"], "usage: gcprof show"),
    (["show", "missing"], "missing: No such file"),
    (["show", RECORDING.parent], "Is a directory"),
    (["show", f"{RECORDING}@7"], "no table of Gen 7; the nearest is 8"),
    (["show", RECORDING, "--fromat=csv"], "the nearest is '--format'"),
    (["show", RECORDING, "--top", "-1"], "--top takes a whole number"),
    (["show", RECORDING, "--top"], "--top needs a value"),
    (["diff", RECORDING, "--sort", "size"], "--sort takes class, live_before"),
    (["export", RECORDING], "export needs --to"),
    (["export", RECORDING, "--to", "trace", "-o", "/dev/full"], "No space left"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_usage_gets_one_line(arguments, cause):
    [message] = gcprof(*arguments, status=2).stderr.splitlines()
    assert cause in message


def test_diff_gives_growth_first():
    rows = gcprof_csv("diff", RECORDING, "--exclude", "=*")
    assert [",".join(list(row.values())[:7]) for row in rows] == [
        "long[],0,1,1,0,2097152,2097152", "com.shop.Order,1000,5000,4000,24000,120000,96000",
        "com.shop.Main$$Lambda,1,0,-1,16,0,-16", "byte[],100,50,-50,4000,2000,-2000"]
    assert list(rows[0])[:7] == "class live_before live_after live_change bytes_before bytes_after bytes_change".split()


def test_diff_says_when_it_compares_kept_figures():
    sides = [f"{RECORDING}@4", f"{RECORDING}@5"]
    assert "compares exact with kept" in gcprof("diff", *sides).stdout
    assert "compares exact with kept" in gcprof("diff", *sides, "--format", "csv").stderr
    assert "kept" not in gcprof("diff", RECORDING).stdout


def test_diff_matches_generated_names_across_runs(tmp_path):
    (tmp_path / "a").write_text(histogram([("App$$Lambda$7/0x01", 5, 16), ("jdk.proxy1.$Proxy4", 9, 16)]))
    (tmp_path / "b").write_text(histogram([("App$$Lambda/0x0f", 8, 16), ("jdk.proxy2.$Proxy11", 9, 16)]))
    [row] = gcprof_json("diff", "a", "b", cwd=tmp_path)
    assert figures(row, "class", "live_before", "live_change") == ("App$$Lambda", 5, 3)


def test_diff_folds_in_text_and_draws_trends_on_a_terminal(tmp_path):
    path = tmp_path / "histograms.txt"
    path.write_text("".join(histogram([("[B", 2000 * step, 80), ("shop.Session", 1000 * step, 24),
                                       ("shop.Cache", min(step, 2) * 777, 32)]) for step in range(1, 9)))
    text = gcprof("diff", path).stdout
    assert [line.split()[0] for line in text.splitlines()[5:]] == ["shop.Session", "in", "shop.Cache"]
    assert "in step with byte[] (+14,000, +1.1 MB)" in text and "▁" not in text
    assert "in step" not in gcprof("diff", path, "--no-fold").stdout and len(gcprof_json("diff", path)) == 3
    ours, theirs = pty.openpty()
    subprocess.run([ANALYZER, "diff", path], stdout=theirs, check=True)
    os.write(theirs, b"end")
    screen = b""
    while not screen.endswith(b"end"):
        screen += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert "▁▂▃▄▅▆▇█" in screen.decode() and "▁███████" in screen.decode()


def test_merge_adds_up_runs_of_different_lengths(tmp_path):
    short, merged = tmp_path / "short.jsonl", tmp_path / "merged.jsonl"
    short.write_bytes(b"".join(LINES[:2]).replace(b"0x00007f01", b"0x00007f99"))
    gcprof("merge", RECORDING, short, "-o", merged)
    assert [figures(row, "gen", "live", "live_is") for row in collections(merged)] == [
        (4, 2202, "exact"), (5, 4201, "kept"), (8, 6154, "exact")]
    assert table(merged, "first")["com.shop.Main$$Lambda"]["live"] == 2
    order = table(merged)["com.shop.Order"]
    assert figures(order, "total", "new", "live", "bytes", "new_is") == (7000, 2000, 6000, 144000, "estimate")
    assert order["avg_age"] == pytest.approx((5000 * 3.1 + 1000 * 1.5) / 6000, abs=0.001)
    assert gcprof_json("sites", merged, "--min-age", 2, "--include", "*Order")[0]["live"] == 3500
    assert "would replace an input" in gcprof("merge", f"{short}@4", "-o", short, status=2).stderr


def test_follow_sees_new_tables_and_the_next_part(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_bytes(b"".join(LINES[:2]) + LINES[2][:100])
    with Process([ANALYZER, "show", "--follow", path]) as follower:
        assert follower.expect("GC ").startswith("GC 4 ")
        with path.open("ab") as file:
            file.write(LINES[2][100:] + LINES[3])
        assert [follower.expect("GC ")[:4] for _ in range(2)] == ["GC 5", "GC 8"]
        (tmp_path / "run.1.jsonl").write_bytes(LINES[0] + LINES[1].replace(b'"gen":4', b'"gen":9'))
        assert follower.expect("GC ").startswith("GC 9 ")
        os.kill(follower.pid, signal.SIGINT)
        assert follower.finish().stderr == ""
