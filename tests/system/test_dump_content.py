"""What a dump holds, from both sources and in both formats, against the program's own answers and the JVM's dump."""
import re
import struct
from collections import Counter
from types import SimpleNamespace

import pytest

from dump_readers import read_hprof, read_text
from harness import AGENT, PROGRAMS, VISUALVM

DIRECT = [(17, "G1"), (17, "Parallel", "-XX:-UseCompressedOops"), (21, "Serial", "-XX:ObjectAlignmentInBytes=16"),
          (21, "G1"), (25, "G1", "-XX:+UseCompactObjectHeaders"), (25, "Parallel")]
WALKED = [(11, "G1"), (17, "Shenandoah"), (21, "Z", "-XX:+ZGenerational"), (25, "Z")]
# The wrapper is scalar-replaced in a frame that stays on the stack.
FLAGS = ["-Xmx64m", "-Xcheck:jni", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Holders::pass",
         "-XX:CompileCommand=dontinline,Holders::waitWithScalar", "-XX:-TieredCompilation",
         "-XX:CompileCommand=BackgroundCompilation,Holders::waitWithScalar,false"]
SECRET_TEXTS = ["hunter2".encode(coding) for coding in ("latin-1", "utf-16-le", "utf-16-be")]
SECRET_NUMBERS = [0x5EC2E75EC2E70000 + number for number in (1, 2, 3, 4)] + [0x5EC2E705]


def dump(program, name):
    assert program.ask(f"dump {name}", "done") == "done 0", program.result()


@pytest.fixture(scope="module", params=DIRECT + WALKED, ids=lambda entry: "-".join(map(str, entry)))
def taken(request, shared_jvm):
    """The dumps of one program at rest, first without `values` and then with them."""
    jvm = shared_jvm(*request.param)
    flags = FLAGS[:-1] + ["-Xbatch"] if jvm.version < 17 else FLAGS
    with jvm.start("Holders", agent="off", flags=flags) as program:
        program.expect("ready")
        for command in ("dump first.hprof", "gc", "gc"):
            program.ask(command, "done")
        jvm.jcmd(program, "GC.heap_dump", jvm.directory / "jvm.hprof")
        dump(program, "plain.hprof")
        program.ask("weaken", "done")
        dump(program, "plain.txt")
        jvm.jcmd(program, "JVMTI.agent_load", AGENT, "off,values")
        dump(program, "values.hprof.gz")
        dump(program, "values.txt")
        result = program.finish()
    assert "WARNING" not in result.stdout, result
    assert [line for line in result.messages if "jvmti" not in line] == []
    folder = jvm.directory
    return SimpleNamespace(jvm=jvm, is_direct=request.param in DIRECT, hprof=read_hprof(folder / "plain.hprof"),
                           text=read_text(folder / "plain.txt"), hprof_values=read_hprof(folder / "values.hprof.gz"),
                           text_values=read_text(folder / "values.txt"))


def visualvm_counts(jvm, name):
    output = jvm.run("VisualVm", jvm.directory / name, agent=None, classpath=[VISUALVM],
                     flags=["-XX:TieredStopAtLevel=1"]).stdout
    counts = Counter()
    for type_, count in re.findall(r"^class\t(.*)\t(\d+)\t", output, re.MULTILINE):
        counts[type_] += int(count)
    return counts


def test_visualvm_counts_what_it_counts_in_the_jvms_own_dump(taken, shared_jvm):
    if not VISUALVM.exists():
        pytest.skip("VisualVM is not installed")
    viewer = shared_jvm()
    ours, theirs = (visualvm_counts(viewer, taken.jvm.directory / name) for name in ("plain.hprof", "jvm.hprof"))
    wrong = {name: (ours[name], theirs[name]) for name in {*ours, *theirs} if ours[name] != theirs[name]}
    assert theirs["Holders$InFrame"] == 1
    if taken.is_direct:
        # The JVM's dump has the collector's filler, and the buffer into which the program was reading.
        assert set(wrong) <= {"int[]", "java.nio.HeapCharBuffer"}, wrong
    else:
        missed = ["Holders$InScalar"] if taken.jvm.version < 17 else []
        assert not [name for name in wrong if name.startswith(("Holders", "Virtual")) and name not in missed], wrong


def test_objects_are_there_however_they_are_held(taken):
    on_stacks = sum(1 + i % 12 for i in range(40 if taken.jvm.version >= 21 else 2))
    for found in (taken.hprof, taken.text):
        counts = found.counts()
        for way in "Base Derived Größe Static Interface Array Frame ClassValue Loader".split():
            assert counts[f"Holders$In{way}"] == 1, way
        assert counts["Holders$InScalar"] == 1 or taken.jvm.version < 17
        assert (counts["Holders$Loaded"], counts["Virtual$OnStack"]) == (3, on_stacks)
        assert counts["Holders$OnlyWeakly"] == 0
        assert found.dangling() == set()


def test_fields_have_their_names(taken):
    for found in (taken.hprof, taken.text):
        assert found.targets(found.only("Holders$Derived")) == {
            "same": "Holders$InDerived", "Holders$Base.same": "Holders$InBase", "größe𝛑": "Holders$InGröße"}
        assert found.targets(found.statics("Holders$Derived"))["shared"] == "Holders$InStatic"
        assert found.targets(found.statics("Holders$Top"))["FIRST"] == "Holders$InInterface"
        sparse = found.objects[found.statics("Holders").references["sparse"]]
        assert found.targets(sparse) == {"[99999]": "Holders$InArray"}
        assert found.objects[found.statics("Holders$Loaded").references["<loader>"]].type == "Holders$Keeper"


def test_references_that_are_not_strong_say_so(taken):
    statics = taken.text.statics("Holders").references
    for kind in ("soft", "weak", "phantom"):
        reference = taken.text.objects[statics[kind]]
        assert (reference.values["referent"], taken.text.targets(reference)["referent"]) == (
            kind, f"Holders${kind.title()}ly")
    assert "referent" not in taken.text.objects[statics["onlyWeak"]].references


def test_threads_have_their_names_frames_and_locals(taken):
    source = (PROGRAMS / "Holders.java").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "The line that the tests" in text)
    for found, name in ((taken.hprof, 'wärter "1"\n'), (taken.text, 'wärter "1"\\u000a')):
        thread = found.thread(name)
        assert thread.frames[0] == "jdk.internal.misc.Unsafe.park(Native Method)"
        assert thread.frames[-1].startswith("java.lang.Thread.run(Thread.java:")
        depth = thread.frames.index(f"Holders.waitWithLocal(Holders.java:{line})")
        assert found.frames_holding(thread, "Holders$InFrame") == [depth]
        assert "Holders.DumpHeap(Native Method)" in found.thread("main").frames
        owners = [thread for thread in found.threads if found.frames_holding(thread, "Virtual$OnStack")]
        assert len(owners) == (40 if taken.jvm.version >= 21 else 2)


def test_without_values_no_secret_is_written(taken):
    binary = (taken.jvm.directory / "plain.hprof").read_bytes()
    assert [text for text in SECRET_TEXTS if text in binary] == []
    assert [number for number in SECRET_NUMBERS if number.to_bytes(8, "big").lstrip(b"\0") in binary] == []
    text = (taken.jvm.directory / "plain.txt").read_text()
    assert "hunter2" not in text and " = " not in text

    found = taken.hprof
    items = [*found.objects.values(), *found.classes.values()]
    assert not [item for item in items if not item.type.startswith(("java.", "jdk.", "sun.", "Holders$Mood"))
                and any(item.values.get(name) for name in item.values if name not in ("tid", "ordinal"))]
    names = {found.objects[item.references["name"]].references["value"] for item in found.objects.values()
             if "ordinal" in item.values or "tid" in item.values}
    assert {id_ for id_, item in found.objects.items() if any(item.content)} <= names
    assert {name for item in found.objects.values() if item.type == "java.lang.String"
            for name, value in item.values.items() if value} == {"coder"}


def test_without_values_viewers_get_what_they_need(taken):
    found = taken.hprof
    assert found.objects[found.statics("Holders").references["held"]].values["size"] == 6
    moods = [item.references["name"] for item in found.objects.values() if item.type == "Holders$Mood"]
    assert sorted(map(found.text, moods)) == ["CHEERFUL", "MÜDE_Ω"]
    assert len(found.objects[found.only("Holders$Secrets").references["large"]].content) == 600_000
    assert any(item.description.endswith('"MÜDE_Ω"') for item in taken.text.objects.values())


def test_with_values_everything_is_written(taken):
    found = taken.hprof_values
    assert found.only("Holders$Derived").values == dict(small=-3, flag=True, letter=ord("é"), brief=-300, single=1.5,
                                                        real=-2.25)
    assert found.statics("Holders$Base").values["counter"] == 7
    assert found.statics("Holders$Secrets").values["staticNumber"] == SECRET_NUMBERS[0]
    secrets = found.only("Holders$Secrets").references
    assert found.objects[secrets["numbers"]].content == struct.pack(">qq", SECRET_NUMBERS[3], -1)
    assert found.objects[secrets["large"]].content == b"hunter2-large".ljust(600_000, b"\0")
    assert found.text(secrets["wide"]) == "hunter2-wide-Ω𝛑"

    found = taken.text_values
    assert found.only("Holders$Derived").values == dict(small="-3", flag="true", letter='"é"', brief="-300",
                                                        single="1.5", real="-2.25")
    shown = {name: found.objects[to].description for name, to in found.only("Holders$Secrets").references.items()}
    assert shown["narrow"].endswith(r' "hunter2-narrow \"quoted\"\n"') and shown["wide"].endswith('"hunter2-wide-Ω𝛑"')
    assert shown["characters"].endswith(' length 18 "hunter2-characters"')
    assert shown["numbers"].endswith(f" length 2 {{{SECRET_NUMBERS[3]}, -1}}")


def test_the_text_ends_with_its_totals(taken):
    found = taken.text
    assert re.fullmatch(r"Heap dump after GC \d+ \(request\) at 20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ", found.heading)
    total = len(found.objects) + len(found.classes)
    assert re.match(rf"End of dump   duration: [\d.]+ m?s   Total objects: {total:,} \(.*\)   Orphaned objects: ",
                    found.ending)
