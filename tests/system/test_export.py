"""sites and export against known answers. Where promtool, go or duckdb is installed, it checks the result too."""
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, gcprof, gcprof_csv, gcprof_json, run

RECORDING = Path(__file__).parent / "fixtures/recording-v1.jsonl"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"no {tool} on PATH")


def exported(target, *options):
    return gcprof("export", RECORDING, "--to", target, *options).stdout


def test_sites():
    rows = gcprof_csv("sites", RECORDING)
    assert [list(row.items())[:6] for row in rows] == [
        list(zip(["class", "method", "live", "bytes", "total", "total_bytes"], line.split())) for line in
        ["long[] java.util.Arrays.copyOf 1 2097152 1 2097152",
         "com.shop.Order com.shop.Cart.add 5000 120000 5500 132000"]]
    assert rows[0]["caller"] == "com.shop.Cart.add"
    assert gcprof_json("sites", RECORDING, "--sort", "total")[0]["class"] == "com.shop.Order"
    [old] = gcprof_json("sites", RECORDING, "--min-age", 5, "--group", "path")
    assert (old["live"], old["bytes"], old["avg_age"]) == (1000, 24000, 5.5)
    assert old["path"] == "com.shop.Main.main(Main.java:7);com.shop.Cart.add(Cart.java:12)"
    assert "from com.shop.Main.main(Main.java:7)" in gcprof("sites", RECORDING, "--group", "path").stdout


def test_few_samples_of_many_objects_are_unknown():
    sparse = RECORDING.read_bytes().replace(b"36000,30,1000,24000,20,", b"36000,30,1000,24000,3,")
    [row] = gcprof_json("sites", "-@4", stdin=sparse)
    assert (row["live"], row["live_is"], row["total"]) == (None, "unknown", 1500)


def test_an_input_without_sites_names_the_option():
    assert "option sites" in gcprof("sites", RECORDING.parent / "histogram-jdk8.txt", status=2).stderr


def test_diff_by_site():
    assert [(row["class"], row["method"], row["live_before"], row["bytes_change"])
            for row in gcprof_json("diff", RECORDING, "--by", "site")] == [
        ("long[]", "java.util.Arrays.copyOf", 0, 2097152), ("com.shop.Order", "com.shop.Cart.add", 1000, 96000)]


def test_collapsed():
    assert exported("collapsed") == ("com.shop.Main.main;com.shop.Cart.add;com.shop.Order 120000\n"
                                     "com.shop.Main.main;com.shop.Cart.add;java.util.Arrays.copyOf;long[] 2097152\n")
    assert exported("collapsed", "--by", "total", "--objects", "--exclude", "long[]").endswith("Order 5500\n")


def varint(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value


def message(content):
    """A protocol buffer's fields by number."""
    data, fields = iter(content), {}
    while key := varint(data):
        value = varint(data)
        fields.setdefault(key >> 3, []).append(bytes(next(data) for _ in range(value)) if key & 7 else value)
    return fields


def test_pprof(tmp_path):
    exported("pprof", "-o", tmp_path / "heap.pb.gz")
    profile = message(gzip.decompress((tmp_path / "heap.pb.gz").read_bytes()))
    strings = [text.decode() for text in profile[6]]
    assert [strings[message(kind)[1][0]] for kind in profile[1]] == [
        "alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]
    values = [[varint(packed) for _ in range(4)] for packed in (iter(message(sample)[2][0]) for sample in profile[2])]
    assert [sum(column) for column in zip(*values)] == [5501, 2229152, 5001, 2217152]


@needs("go")
def test_pprof_opens_it(tmp_path):
    exported("pprof", "-o", tmp_path / "heap.pb.gz")
    top = run(["go", "tool", "pprof", "-top", "-lines", "-sample_index=inuse_objects", "-tagfocus=class=Order",
               "-tagignore=age=:4", "heap.pb.gz"], cwd=tmp_path).stdout
    assert re.search(r"^ *1000 .* com.shop.Cart.add Cart.java:12$", top, re.MULTILINE), top


def test_trace():
    events = json.loads(exported("trace"))["traceEvents"]
    assert [(event["name"], event["ts"], event["dur"]) for event in events if "gen" in event["args"]] == [
        ("full", 1487600, 12400), ("young", 2747000, 3000), ("request", 4000000, 0)]
    assert [(event["ts"], event["args"]["bytes"]) for event in events
            if event["name"] == "com.shop.Order reachable"] == [(1500000, 24000), (4000000, 120000)]
    assert [event["ts"] for event in events if event["ph"] == "i"] == [3900000]


def test_prometheus():
    lines = exported("prometheus", "--top", 2).splitlines()
    labels = 'pid="4242",main_class="com.shop.Main"'
    assert f"gcprof_collections_total{{{labels}}} 8" in lines
    assert [line for line in lines if line.startswith("gcprof_class_live_bytes")] == [
        f'gcprof_class_live_bytes{{{labels},class="long[]"}} 2097152',
        f'gcprof_class_live_bytes{{{labels},class="com.shop.Order"}} 120000']


@needs("promtool")
def test_promtool_accepts_it():
    assert run(["promtool", "check", "metrics"], stdin=exported("prometheus").encode()).stderr == ""


@needs("duckdb")
def test_the_documented_duckdb_query(tmp_path):
    (tmp_path / "fleet").mkdir()
    lines = RECORDING.read_bytes().splitlines(keepends=True)
    for count in (3, 4):
        shown = gcprof("show", "-", "--all", "--format", "csv", stdin=b"".join(lines[:count]))
        (tmp_path / f"fleet/{count}.csv").write_text(shown.stdout)
    query = (ROOT / "docs/fleets.md").read_text().split("```sql\n")[1].split("```")[0]
    rows = json.loads(run(["duckdb", "-json", "-c", query], cwd=tmp_path).stdout)
    assert [(row["class"], row["jvms_growing"], int(row["bytes_grown"])) for row in (rows[0], rows[-1])] == [
        ("com.shop.Order", 1, 96000), ("byte[]", 0, -2000)]
