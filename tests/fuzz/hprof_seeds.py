"""Writes small dumps that use every part of the HPROF reader into a directory. A JVM's own are too large to mutate."""
import itertools
import struct
import sys
from pathlib import Path

TYPES = {"L": (2, 0), "B": (8, 1), "I": (10, 4), "J": (11, 8)}
# A name, its superclass, and a letter and a name for each field.
CLASSES = [
    ("java/lang/Object", None, ""),
    ("java/lang/Class", "java/lang/Object", "LclassData"),
    ("java/lang/String", "java/lang/Object", "Lvalue Bcoder"),
    ("java/lang/Thread", "java/lang/Object", "Lname Jtid"),
    ("java/lang/Enum", "java/lang/Object", "Lname"),
    ("java/lang/ref/Reference", "java/lang/Object", "Lreferent"),
    ("java/lang/ref/WeakReference", "java/lang/ref/Reference", ""),
    ("java/lang/ref/SoftReference", "java/lang/ref/Reference", ""),
    ("java/lang/ref/FinalReference", "java/lang/ref/Reference", ""),
    ("java/util/AbstractMap", "java/lang/Object", ""),
    ("java/util/HashMap", "java/util/AbstractMap", "Ltable Isize"),
    ("java/util/HashMap$Node", "java/lang/Object", "Lkey Lvalue Lnext"),
    ("jdk/internal/misc/Unsafe", "java/lang/Object", ""),
    ("[Ljava/lang/Object;", "java/lang/Object", ""),
    ("[B", "java/lang/Object", ""),
    ("App", "java/lang/Object", "Lmap Lnext Jnumber"),
]
# An id, a class, and the values of all its fields.
OBJECTS = [
    (1, "java/lang/Thread", [2, 7]),
    (2, "java/lang/String", [20, 0]),
    (3, "App", [4, 8, 1]),
    (4, "java/util/HashMap", [21, 3]),
    (5, "java/util/HashMap$Node", [2, 8, 6]),
    (6, "java/util/HashMap$Node", [9, 10, 7]),
    (7, "java/util/HashMap$Node", [11, 12, 0]),
    (8, "App", [0, 3, 2]),
    (9, "java/lang/ref/WeakReference", [13]),
    (10, "java/lang/ref/SoftReference", [14]),
    (11, "java/lang/ref/FinalReference", [15]),
    (12, "java/lang/Enum", [2]),
    *((number, "App", [0, 16, 0]) for number in range(13, 18)),
]


class Dump:
    def __init__(self, id_size: int) -> None:
        self.id_size = id_size
        self.records = b""
        self.texts: dict[str, int] = {}
        self.class_ids = {name: 100 + index for index, (name, _, _) in enumerate(CLASSES)}

    def ids(self, *numbers: int) -> bytes:
        return b"".join((8 * number).to_bytes(self.id_size, "big") for number in numbers)

    def record(self, tag: int, body: bytes) -> None:
        self.records += struct.pack(">BII", tag, 0, len(body)) + body

    def text(self, text: str) -> bytes:
        if text not in self.texts:
            self.texts[text] = len(self.texts) + 1
            self.record(0x01, self.ids(self.texts[text]) + text.encode())
        return self.ids(self.texts[text])

    def value(self, letter: str, number: int) -> bytes:
        return self.ids(number) if letter == "L" else number.to_bytes(TYPES[letter][1], "big")

    def describe(self, name: str, parent: str | None, fields: str) -> bytes:
        self.record(0x02, u4(self.class_ids[name]) + self.ids(self.class_ids[name]) + u4(0) + self.text(name))
        statics = [("Lshared", 3)] if name == "App" else []
        statics += [("IARRAY_OBJECT_INDEX_SCALE", 4), ("JARRAY_BYTE_BASE_OFFSET", 16)] if "Unsafe" in name else []
        item = b"\x20" + self.ids(self.class_ids[name]) + u4(0)
        item += self.ids(self.class_ids[parent] if parent else 0, 17 if name == "App" else 0, 0, 0, 0, 0) + u4(0)
        item += struct.pack(">HH", 0, len(statics))
        for field, number in statics:
            item += self.text(field[1:]) + bytes([TYPES[field[0]][0]]) + self.value(field[0], number)
        item += struct.pack(">H", len(fields.split()))
        return item + b"".join(self.text(field[1:]) + bytes([TYPES[field[0]][0]]) for field in fields.split())

    def instance(self, number: int, name: str, values: list[int]) -> bytes:
        letters = "L" if name.endswith("Reference") else [field[0] for other, _, fields in CLASSES if other == name
                                                          for field in fields.split()]
        data = b"".join(itertools.starmap(self.value, zip(letters, values)))
        return b"\x21" + self.ids(number) + u4(0) + self.ids(self.class_ids[name]) + u4(len(data)) + data

    def build(self) -> bytes:
        classes = b"".join(itertools.starmap(self.describe, CLASSES))
        self.record(0x04, self.ids(1) + self.text("run") + self.text("()V") + self.text("App.java") + u4(115, 12))
        self.record(0x05, u4(1, 1, 1) + self.ids(1))
        self.record(0x1C, classes)
        items = b"".join(itertools.starmap(self.instance, OBJECTS))
        items += b"\x23" + self.ids(20) + u4(0, 6) + b"\x08pool-1"
        items += b"\x22" + self.ids(21) + u4(0, 2) + self.ids(self.class_ids["[Ljava/lang/Object;"], 5, 0)
        items += b"\x08" + self.ids(1) + u4(1, 1) + b"\x03" + self.ids(8) + u4(1, 0) + b"\x05" + self.ids(100)
        self.record(0x1C, items + b"\x01" + self.ids(4, 1))
        self.record(0x2C, b"")
        return self.records


def u4(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}I", *numbers)


if __name__ == "__main__":
    for size, choice in itertools.product((4, 8), (0, 2, 3, 4, 7)):
        header = b"JAVA PROFILE 1.0.2\0" + u4(size, 0, choice)
        Path(sys.argv[1], f"seed-{size}-{choice}").write_bytes(header + Dump(size).build())
