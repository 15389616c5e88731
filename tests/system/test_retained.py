"""`retained`, `why`, `refs` and `show` on the JVM's own dumps, against known answers, VisualVM and jcmd."""
import gzip
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import H2, LUCENE, gcprof, gcprof_csv, gcprof_json, jdks, parse_histogram
from matrix import on

VISUALVM = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")


def take_dump(jvm, program="Keepers", *arguments, **options):
    """The dump's path, and the JVM's histogram of the same heap."""
    with jvm.start(program, *arguments, agent=None, flags=["-Xmx256m"], **options) as process:
        process.expect()
        histogram = parse_histogram(jvm.jcmd(process, "GC.class_histogram"))
        jvm.jcmd(process, "GC.heap_dump", jvm.directory / "heap.hprof")
    return jvm.directory / "heap.hprof", histogram


@pytest.fixture(scope="module")
def dump(shared_jvm):
    return take_dump(shared_jvm())[0]


def why(dump, target, *arguments):
    """The lines of the answer, without their indentation."""
    return [" ".join(line.split()) for line in gcprof("why", dump, target, *arguments).stdout.splitlines()[:-2]]


def by_class(dump, *arguments):
    return {row["class"]: row for row in gcprof_json("retained", dump, *arguments)}


def counts(dump):
    total = Counter()
    for row in gcprof_json("show", dump):
        total[row["class"]] += row["live"]
    return total


def compare_with_visualvm(jvm, dump, biggest):
    if not VISUALVM.exists():
        pytest.skip("VisualVM is not installed")
    output = jvm.run("VisualVm", dump, biggest, agent=None, classpath=[VISUALVM]).stdout
    lines = [line.split("\t") for line in output.splitlines()]
    expected = Counter()
    for _, name, count, _ in (line for line in lines if line[0] == "class" and "Filler" not in line[1]):
        expected[name.replace("+0x", "/0x")] += int(count)
    assert counts(dump) == expected

    rows = gcprof_json("retained", dump, "--by", "object", "--all-references", "--top", 10 * biggest)
    ours = {row["id"]: row for row in rows}
    theirs = {line[1]: int(line[3]) for line in lines if line[0] == "object"}
    assert len(theirs) == biggest
    for id, size in theirs.items():
        # VisualVM skips what only soft references or protection domains hold, and a loader's classes have some of each.
        is_loaders = "ClassLoader" in ours[id]["class"] or ours[id]["held_by"] == "ClassLoader.classes"
        assert ours[id]["retained"] == pytest.approx(size, rel=0.02 if is_loaders else 0), ours[id]


@on([(11, "G1"), (25, "Serial")])
def test_counts_and_biggest_objects_equal_visualvms(jvm):
    compare_with_visualvm(jvm, take_dump(jvm)[0], 7)


@on([(17, "Parallel"), (21, "G1")])
def test_real_programs_read_as_in_visualvm(jvm):
    dump, _ = take_dump(jvm, "RealWork", "h2" if jvm.version == 17 else "lucene", classpath=H2 + LUCENE)
    compare_with_visualvm(jvm, dump, 5)


@on([(11, "G1"), (11, "Parallel", "-XX:-UseCompressedOops"), (17, "Z"), (17, "G1", "-XX:ObjectAlignmentInBytes=16"),
     (21, "G1", "-XX:-UseCompressedClassPointers"), (25, "Parallel", "-XX:-UseCompressedClassPointers"),
     (25, "Serial", "-XX:+UseCompactObjectHeaders")])
def test_sizes_equal_the_jvms_in_each_layout(jvm):
    dump, histogram = take_dump(jvm)
    rows = {row["class"]: (row["live"], row["bytes"]) for row in gcprof_json("show", dump)}
    quiet = r"Keepers\$(?!Plugin|Daemon|\$)|java.util.LinkedList|.*StackChunk"
    names = [name for name in histogram if re.match(quiet, name)]
    assert len(names) > 15
    assert {name: rows[name] for name in names} == {name: histogram[name] for name in names}
    remark = gcprof("show", dump).stderr
    assert "assumed" not in remark and ("compact" in remark) == ("-XX:+UseCompactObjectHeaders" in jvm.flags)


def test_the_field_where_instances_accumulate(dump):
    lines = why(dump, "Statement")
    assert re.fullmatch(r"8,000 Keepers\$Statement retain 7\.9 MB \(\d\d% of the heap\)", lines[0])
    assert lines[1:] == ["100% static Keepers$Pool.shared",
                         "└ Keepers$Connection.openStatements ArrayList of 8,000 <- accumulates here"]


def test_each_path_has_its_share(dump):
    assert why(dump, "Keepers.Listener")[1:] == ["75% static Keepers.many HashSet of 750 <- accumulates here",
                                                 "25% static Keepers.few ArrayDeque of 250 <- accumulates here"]
    rows = gcprof_csv("why", dump, "Listener", "--top", 1)
    assert [(row["count"], row["field"]) for row in rows] == [("750", "static Keepers.many")]


def test_every_kind_of_collection_is_folded_and_counted(dump):
    rows = gcprof_json("why", dump, "Keepers$Item")
    assert len(rows) == 9
    for row in rows:
        assert row["count"] == 100 and row["value"].endswith(" of 100") and row["accumulates"], row


def test_a_linked_list_takes_one_line(dump):
    assert why(dump, "Keepers$Link")[2] == "└ Keepers$Link.next 4,999 × Keepers$Link, linked <- accumulates here"
    link = by_class(dump)["Keepers$Link"]
    assert link["retained"] == link["bytes"] == 5000 * 24


def test_threads_and_frames_are_named(dump):
    assert re.fullmatch(r'100% thread "café-λ", local in Keepers.serve \(Keepers.java:\d+\) ArrayList of 300 <- .*',
                        why(dump, "Keepers$Request")[1])
    assert why(dump, "Keepers$Buffer")[1:] == ['100% thread "café-λ" Keepers$Daemon',
                                               "└ Thread.threadLocals ThreadLocal$ThreadLocalMap"]
    assert why(dump, "Keepers$Job")[1].startswith('100% threads "worker-*", local in Keepers.work ')


def test_a_parked_virtual_thread_holds_its_locals(dump):
    if max(jdks()) < 25:
        pytest.skip("older JDKs do not dump what a parked virtual thread holds")
    assert re.match(r'100% virtual thread "#\d+", local in Keepers.park ', why(dump, "Keepers$Parked")[1])


def test_a_soft_reference_keeps_its_referent(dump):
    assert why(dump, "Keepers$Cached")[1:] == ["100% static Keepers.cache", "└ SoftReference.referent Keepers$Cached"]


def test_weak_and_phantom_references_take_nothing_from_the_map_that_pins_loaders(dump):
    def retained_by_plugins(*arguments):
        rows = gcprof_json("retained", dump, "--by", "field", *arguments)
        return next(row["retained"] for row in rows if row["held_by"] == "static Keepers.plugins")

    assert retained_by_plugins() > 20 * 200_000
    assert retained_by_plugins("--all-references") < 10_000
    assert why(dump, "PluginLoader")[1] == "100% static Keepers.plugins HashMap of 20 <- accumulates here"
    assert len({row["loader"] for row in gcprof_json("show", dump, "--include", "Keepers$Plugin")}) == 20


def test_arrays_and_insides_go_to_the_field_that_owns_them(dump):
    classes = by_class(dump)
    assert classes["Keepers$Statement"]["retained"] == 8000 * (16 + 1016)
    assert classes["byte[]"]["held_by"] == "Keepers$Statement.plan"
    assert classes["char[]"]["held_by"] == "Keepers$Session.état"
    assert classes["java.util.LinkedHashMap$Entry"]["held_by"] == "static Keepers.sessions"
    array = gcprof_json("retained", dump, "--by", "object", "--top", 1, "--include", "java.lang.Object[]")[0]
    assert array["held_by"] == "Keepers$Connection.openStatements"
    assert why(dump, array["id"])[0].startswith(f"java.lang.Object[] {array['id']} retains 7.9 MB")

    tree = gcprof("retained", dump, "--by", "object", "--top", 3).stdout
    assert re.search(r"static Keepers\$Pool.shared .*\n.* └ Keepers\$Connection.openStatements ", tree)
    assert "Object[]" not in tree


def test_the_exported_tree_adds_up(dump, tmp_path):
    gcprof("export", dump, "--to", "collapsed", "-o", tmp_path / "tree.txt")
    stacks = dict(line.rsplit(" ", 1) for line in (tmp_path / "tree.txt").read_text().splitlines())
    pool = sum(int(weight) for stack, weight in stacks.items() if stack.startswith("static Keepers$Pool.shared"))
    assert pool == by_class(dump)["Keepers$Connection"]["retained"]
    gcprof("export", dump, "--to", "pprof", "-o", tmp_path / "tree.pb.gz")
    assert b"Keepers$Connection.openStatements: ArrayList" in gzip.decompress((tmp_path / "tree.pb.gz").read_bytes())


def test_refs_names_fields_and_keeps_values_to_itself(dump):
    text = gcprof("refs", dump).stdout
    assert len(re.findall(r"^0x\w+ +Keepers\$Statement ", text, re.MULTILINE)) == 8000
    assert all(word in text for word in ("openStatements", "état", "café-λ", "Keepers.serve"))
    assert "hunter2" not in text
    assert "hunter2" in gcprof("refs", dump, "--values").stdout


def test_gzip_and_stdin_give_the_same(dump, tmp_path):
    data = dump.read_bytes()
    # The JVM compresses each block on its own.
    (tmp_path / "heap.gz").write_bytes(gzip.compress(data[:1 << 20], 1) + gzip.compress(data[1 << 20:], 1))
    expected = gcprof_json("retained", dump)
    assert gcprof_json("retained", tmp_path / "heap.gz") == expected
    assert gcprof_json("retained", "-", stdin=data) == expected


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)], ids=["plain", "gzip"])
def test_a_dump_that_is_cut_off_is_marked_partial(dump, tmp_path, pack):
    data = pack(dump.read_bytes())
    cut = tmp_path / "cut"
    cut.write_bytes(data[:len(data) * 19 // 20])
    for command in (["show"], ["retained"], ["retained", "--format", "csv"], ["why", "byte[]"], ["refs"]):
        result = gcprof(command[0], cut, *command[1:])
        assert "partial" in result.stdout + result.stderr, command
    whole = counts(dump)
    rows = gcprof_json("show", cut)
    assert rows and all(row["live_is"] == "at_least" and row["live"] <= whole[row["class"]] for row in rows)
    grown = {row["class"]: row["live_after"] for row in gcprof_json("diff", cut, dump)}
    assert all(whole[name] == live for name, live in grown.items() if name.startswith("Keepers$S"))


def test_wrong_requests_get_one_line(dump, tmp_path):
    (tmp_path / "text").write_text("hello\n")
    (tmp_path / "damaged").write_bytes(dump.read_bytes()[:31] + b"\x77" * 100)
    for arguments, message in [
        (["why", dump, "NoSuchClass"], "no class is named NoSuchClass"),
        (["why", dump, "Node"], "Node could be "),
        (["why", dump, "0x8"], "no object has the id 0x8"),
        (["why", dump, "0xZ"], "not a hexadecimal id"),
        (["retained", tmp_path / "text"], "not an HPROF heap dump"),
        (["refs", tmp_path / "damaged"], "damaged at offset 31"),
        (["show", tmp_path / "damaged"], "damaged at offset 31"),
    ]:
        result = gcprof(*arguments, status=2)
        assert result.stdout == "" and len(result.messages) == 1 and message in result.stderr


@on([(21, "G1", "-XX:-UseCompressedOops")])
@pytest.mark.parametrize("engine", ["direct", "jvmti"])
def test_gcprofs_own_dumps_are_explained_alike(jvm, engine):
    own = jvm.directory / "own.hprof"
    with jvm.start("Keepers", agent=f"off,engine={engine}", flags=["-Xmx256m"]) as process:
        process.expect("ready")
        gcprof("ctl", process.pid, "dump", own)
    assert by_class(own)["Keepers$Statement"]["retained"] == 8000 * (24 + 1016)
    assert why(own, "Keepers$Request")[1].startswith('100% thread "café-λ", local in Keepers.serve ')
    assert why(own, "Keepers$Parked")[1].startswith("100% virtual thread ")
