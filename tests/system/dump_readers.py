"""Reads HPROF files and text dumps into one form, sharing no code with gcprof, and checks their structure."""
import gzip
import re
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness import java_name

REFERENCE = 2
FORMATS = {2: "Q", 4: "?", 5: "H", 6: "f", 7: "d", 8: "b", 9: "h", 10: "i", 11: "q"}
PRIMITIVES = dict(zip(range(4, 12), "boolean char float double byte short int long".split()))
# What follows the id of each kind of root.
ROOTS = {0xFF: "", 1: "Q", 2: "Ii", 3: "Ii", 5: "", 7: "", 8: "II"}


@dataclass
class Item:
    """An object or a class. A field that a subclass hides is "Class.field", and an element is "[7]"."""
    type: str
    references: dict[str, int] = field(default_factory=dict)
    values: dict[str, object] = field(default_factory=dict)
    content: bytes = b""
    description: str = ""

    def refer(self, name: str, to: int) -> None:
        """A name such as "<constant>" may repeat."""
        self.references[f"{name}{len(self.references)}" if name in self.references else name] = to


@dataclass
class Thread:
    id: int = 0
    name: str = ""
    frames: list[str] = field(default_factory=list)  # "Class.method(File.java:12)"
    locals: list[tuple[int, int]] = field(default_factory=list)  # The frame's index or -1, and the id.


@dataclass
class Dump:
    objects: dict[int, Item] = field(default_factory=dict)
    classes: dict[int, Item] = field(default_factory=dict)  # Their `type` is their own name.
    threads: list[Thread] = field(default_factory=list)
    roots: list[int] = field(default_factory=list)
    heading: str = ""
    ending: str = ""

    def counts(self) -> Counter[str]:
        return Counter(item.type for item in self.objects.values())

    def only(self, name: str) -> Item:
        (item,) = (item for item in self.objects.values() if item.type == name)
        return item

    def statics(self, name: str) -> Item:
        (item,) = (item for item in self.classes.values() if item.type == name)
        return item

    def thread(self, name: str) -> Thread:
        (thread,) = (thread for thread in self.threads if thread.name == name)
        return thread

    def targets(self, item: Item) -> dict[str, str]:
        """The type of what each reference leads to."""
        return {name: self.objects[to].type for name, to in item.references.items() if to in self.objects}

    def frames_holding(self, thread: Thread, name: str) -> list[int]:
        return [depth for depth, to in thread.locals if to in self.objects and self.objects[to].type == name]

    def text(self, string: int) -> str:
        item = self.objects[string]
        return self.objects[item.references["value"]].content.decode("utf-16-le" if item.values["coder"] else "latin-1")

    def dangling(self) -> set[int]:
        named = {to for item in (*self.objects.values(), *self.classes.values()) for to in item.references.values()}
        named |= {*self.roots, *(to for thread in self.threads for _, to in (*thread.locals, (0, thread.id)))}
        return named - self.objects.keys() - self.classes.keys()

    def add(self, items: dict[int, Item], id_: int, item: Item) -> Item:
        assert id_ not in self.objects and id_ not in self.classes, f"{id_:#x} is there twice"
        items[id_] = item
        return item


class _Hprof:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 31
        self.dump = Dump()
        self.names: dict[int, str] = {}
        self.class_names: dict[int, str] = {}  # By id, and by negated serial.
        self.frames: dict[int, str] = {}
        self.traces: dict[int, list[str]] = {}
        self.threads: dict[int, Thread] = {}
        self.layouts: dict[int, list[tuple[str, int]]] = {}
        assert data[:23] == b"JAVA PROFILE 1.0.2\0\0\0\0\x08"

    def take(self, codes: str) -> tuple[int, ...]:
        values = struct.unpack_from(">" + codes, self.data, self.at)
        self.at += struct.calcsize(">" + codes)
        return values

    def put(self, item: Item, name: str, kind: int) -> None:
        (value,) = self.take(FORMATS[kind])
        if kind != REFERENCE:
            item.values[name] = value
        elif value:
            item.refer(name, value)

    def read_class(self) -> None:
        id_, _, *related, _, _, _, constants, statics = self.take("QIQQQQQQIHH")
        assert constants == 0
        item = self.dump.add(self.dump.classes, id_, Item(self.class_names[id_]))
        labels = ["<super>", "<loader>", "<signers>", "<protection_domain>"]
        item.references = {label: to for label, to in zip(labels, related) if to}
        for _ in range(statics):
            name, kind = self.take("QB")
            self.put(item, self.names[name], kind)
        own = [self.take("QB") for _ in range(*self.take("H"))]
        self.layouts[id_] = [(self.names[name], kind) for name, kind in own]

    def read_instance(self) -> None:
        id_, _, owner, size = self.take("QIQI")
        item, end, seen = self.dump.add(self.dump.objects, id_, Item(self.class_names[owner])), self.at + size, set()
        while owner:
            for name, kind in self.layouts[owner]:
                self.put(item, f"{self.class_names[owner]}.{name}" if name in seen else name, kind)
                seen.add(name)
            owner = self.dump.classes[owner].references.get("<super>", 0)
        assert self.at == end

    def read_item(self) -> None:
        (tag,) = self.take("B")
        if tag == 0x20:
            self.read_class()
        elif tag == 0x21:
            self.read_instance()
        elif tag == 0x22:
            id_, _, length, owner = self.take("QIIQ")
            elements = {f"[{index}]": to for index, to in enumerate(self.take(f"{length}Q")) if to}
            self.dump.add(self.dump.objects, id_, Item(self.class_names[owner], elements))
        elif tag == 0x23:
            id_, _, length, kind = self.take("QIIB")
            start, self.at = self.at, self.at + length * struct.calcsize(FORMATS[kind])
            self.dump.add(self.dump.objects, id_, Item(f"{PRIMITIVES[kind]}[]", content=self.data[start:self.at]))
        else:
            id_, *more = self.take("Q" + ROOTS[tag])
            if tag == 8:
                self.threads[more[0]] = Thread(id_, frames=self.traces[more[1]])
            elif tag in (2, 3):
                assert -1 <= more[1] < len(self.threads[more[0]].frames)
                self.threads[more[0]].locals.append((more[1], id_))
            else:
                self.dump.roots.append(id_)

    def read_record(self) -> int:
        tag, _, length = self.take("BII")
        end = self.at + length
        if tag == 1:
            (id_,) = self.take("Q")
            halves = self.data[self.at:end].decode("utf-8", "surrogatepass")
            self.names[id_], self.at = halves.encode("utf-16", "surrogatepass").decode("utf-16"), end
        elif tag == 2:
            serial, id_, _, name = self.take("IQIQ")
            spelled = java_name(self.names[name].replace("/", ".")).replace("+0x", "/0x")
            self.class_names[id_] = self.class_names[-serial] = spelled
        elif tag == 4:
            id_, method, _, source, serial, line = self.take("QQQQIi")
            place = "Native Method" if line == -3 else f"{self.names[source]}:{line}"
            self.frames[id_] = f"{self.class_names[-serial]}.{self.names[method]}({place})"
        elif tag == 5:
            serial, _, depth = self.take("III")
            self.traces[serial] = [self.frames[id_] for id_ in self.take(f"{depth}Q")]
        while tag == 0x1C and self.at < end:
            self.read_item()
        assert self.at == end
        return tag


def read_hprof(path: Path) -> Dump:
    reader = _Hprof(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    while reader.read_record() != 0x2C:
        pass
    assert reader.at == len(reader.data)
    dump = reader.dump
    dump.threads = list(reader.threads.values())
    for thread in dump.threads:
        thread.name = dump.text(dump.objects[thread.id].references["name"])
    return dump


def _read_roots(dump: Dump, lines: list[str]) -> dict[int, list[str]]:
    """Returns the lines of each class's statics."""
    statics: dict[int, list[str]] = {}
    group = ""
    for line in lines:
        if not line.startswith(" "):
            group = line
            if named := re.fullmatch(r'(?:virtual )?thread "(.*)"', line):
                dump.threads.append(Thread(name=named[1]))
            else:
                assert line.startswith("class ") or line in ("JNI references", "VM"), line
        elif group.startswith("class "):
            statics.setdefault(int(group.split()[-1], 16), []).append("  " + line.removeprefix("  static "))
        elif line.startswith("  at "):
            dump.threads[-1].frames.append(line[5:])
        elif line.startswith("  thread -> "):
            dump.threads[-1].id = int(line.split()[-1], 16)
        elif group.endswith('"'):
            depth = len(dump.threads[-1].frames) - 1 if line.startswith("    ") else -1
            dump.threads[-1].locals.append((depth, int(line.split()[-1], 16)))
        else:
            dump.roots.append(int(line.split()[-1], 16))
    return statics


def _read_field(item: Item, line: str) -> None:
    """A reference that is not strong has its kind in `values`."""
    if found := re.fullmatch(r"  (\S+) -> (0x[0-9a-f]+)(?: \((\w+)\))?", line):
        item.refer(found[1], int(found[2], 16))
        item.values.update({found[1]: found[3]} if found[3] else {})
    else:
        name, value = line[2:].split(" = ", 1)
        item.values[name] = value


def parse_text(text: str) -> Dump:
    heading, roots, objects, ending = (part.split("\n") for part in text.removesuffix("\n").split("\n\n"))
    assert (len(heading), roots[0], objects[0], len(ending)) == (1, "Roots", "Objects", 1)
    dump = Dump(heading=heading[0], ending=ending[0])
    statics = _read_roots(dump, roots[1:])
    for line in objects[1:]:
        if line.startswith(" "):
            _read_field(item, line)  # noqa: F821
            continue
        id_, name, description = line.split(" ", 2)
        own_name = re.fullmatch(r"size \d+ class (.*)", description) if name == "java.lang.Class" else None
        item: Item = Item(own_name[1] if own_name else name, description=description)
        dump.add(dump.classes if own_name else dump.objects, int(id_, 16), item)
        for static in statics.pop(int(id_, 16), []):
            _read_field(item, static)
    assert not statics
    return dump


def read_text(path: Path) -> Dump:
    return parse_text(path.read_text())


def texts_in(log: str) -> list[str]:
    """The whole text dumps in a file that may hold tables too."""
    return re.findall(r"^Heap dump .*?^End of dump[^\n]*\n", log, re.MULTILINE | re.DOTALL)
