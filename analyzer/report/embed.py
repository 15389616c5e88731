"""Builds the report page into the analyzer: embed.py OUT.c PAGE.html FILE...

Each stylesheet and script that the page names is one of the FILEs, and takes the place of its tag."""
import re
import sys
from pathlib import Path


def c_array(name: str, text: str) -> str:
    data = text.encode() + b"\0"
    lines = (",".join(map(str, data[start:start + 32])) for start in range(0, len(data), 32))
    return f"const unsigned char {name}[] = {{\n" + ",\n".join(lines) + "};\n"


def main(out: Path, page: Path, *files: Path) -> None:
    texts = {file.name: file.read_text(encoding="utf-8") for file in files}

    def inline(half: str) -> str:
        half = re.sub(r'<link rel="stylesheet" href="(.+?)">', lambda tag: f"<style>\n{texts[tag[1]]}</style>", half)
        return re.sub(r'<script src="(.+?)"></script>', lambda tag: f"<script>\n{texts[tag[1]]}</script>", half)

    before, after = page.read_text(encoding="utf-8").split("@DATA@")
    out.write_text(c_array("page_before_data", inline(before)) + c_array("page_after_data", inline(after)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
