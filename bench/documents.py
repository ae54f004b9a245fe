"""Documents: words and time against pdftotext, time against markitdown, and the cost of a page, a digest and a search.

Usage: bench/run documents FOLDER [JOB…]. FOLDER holds real documents; the jobs are words, order, page, markitdown
and search. Needs pdftotext on PATH.
markitdown is installed on first use, unless MARKITDOWN_PYTHON names a Python that has it.
"""

import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from functools import partial
from pathlib import Path

from common import AMBIT, CACHE, Server, ambit, django, milliseconds, print_table

MARKITDOWN = "markitdown[pdf,docx,pptx,xlsx,xls]"
BOTH_READ = {".pdf", ".docx", ".pptx", ".xlsx", ".xls", ".epub", ".ipynb"}
# One process converts every file, and prints the time and name of each one that it can read.
CONVERT_ALL = """
import sys, time
from markitdown import MarkItDown
converter = MarkItDown()
for path in sys.argv[1:]:
    start = time.perf_counter()
    try:
        converter.convert(path)
    except Exception:
        continue
    print("converted", (time.perf_counter() - start) * 1000, path)
"""
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


def read_whole(server: Server, path: Path) -> str:
    """Follows read_file to the end, as a model would."""
    replies: list[str] = []
    arguments: dict[str, str] = {}
    while True:
        replies.append(server.call("read_file", path=str(path), **arguments))
        way_on = re.search(r"Continue with (.*)\.\]\Z", replies[-1][-500:])
        if not way_on:
            return "\n".join(replies)
        arguments = dict(pair.split("=", 1) for pair in way_on[1].split(", "))


def pdftotext(path: Path, *flags: str) -> str:
    return subprocess.run(["pdftotext", "-q", *flags, path, "-"], capture_output=True, check=False).stdout.decode()


def words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text))


def longest_common_subsequence(one: list[str], other: list[str]) -> int:
    """Its length, by the bit-vector method."""
    places: dict[str, int] = {}
    for index, word in enumerate(one):
        places[word] = places.get(word, 0) | 1 << index
    row = everything = (1 << len(one)) - 1
    for word in other:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & everything
    return len(one) - row.bit_count()


def compare_words(folder: Path) -> None:
    """Page by page. pdftotext reads a table down its columns by default, and along its rows with -layout."""
    rows, our_time, their_time, slower = [], 0.0, 0.0, 0
    with ambit(folder) as server:
        for path in sorted(folder.glob("*.pdf")):
            start = time.perf_counter()
            theirs = pdftotext(path)
            middle = time.perf_counter()
            if len(words(theirs)) < 20:
                continue
            read_start = time.perf_counter()
            ours = re.split(r"(?m)^--- page \d+ ---$", read_whole(server, path))[1:]
            elapsed = time.perf_counter() - read_start
            our_time, their_time = our_time + elapsed, their_time + middle - start
            slower += elapsed > middle - start
            total = found = in_order = in_either_order = 0
            layouts = pdftotext(path, "-layout").split("\f")
            for page, default, by_rows in itertools.zip_longest(ours, theirs.split("\f"), layouts, fillvalue=""):
                mine, wanted = words(page), words(default)
                common = (Counter(mine) & Counter(wanted)).total()
                ordered = longest_common_subsequence(wanted, mine)
                total, found, in_order = total + len(wanted), found + common, in_order + ordered
                in_either_order += max(ordered, min(common, longest_common_subsequence(words(by_rows), mine)))
            rows.append((path.name, total, found, in_order, in_either_order))
    header = ["PDF", "pdftotext's words", "Recovered, %", "In its default order, %", "In that or its -layout order, %"]
    shares = [[name, total, *(100 * count / total for count in counts)] for name, total, *counts in rows]
    sums = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
    pooled = [f"All {len(rows)}, pooled", sums[0], *(100 * count / sums[0] for count in sums[1:])]
    medians = ["Median file", *(statistics.median(column) for column in list(zip(*shares, strict=True))[1:])]
    worst = [share for share, row in zip(shares, rows, strict=True) if row[4] < 0.95 * row[1]]
    print_table(header, [pooled, medians, *worst])
    timing = [their_time * 1000, our_time * 1000, their_time / our_time, slower]
    print_table(["pdftotext, ms", "read_file to the end, ms", "Ratio", "Files where Ambit is slower"], [timing])


def compare_order(folder: Path) -> None:
    """Judges both by the text that a PDF was made from, in NAME.txt beside it: pdftotext's order has faults too."""
    rows = []
    with ambit(folder) as server:
        for path in sorted(path for path in folder.glob("*.pdf") if path.with_suffix(".txt").exists()):
            source, theirs = words(path.with_suffix(".txt").read_text()), words(pdftotext(path))
            if min(len(source), len(theirs)) >= 20:
                ours = words(re.sub(r"(?m)^--- page \d+ ---$", "", read_whole(server, path)))
                by_them, by_us = (longest_common_subsequence(source, text) for text in (theirs, ours))
                rows.append((path.name, len(source), by_them, by_us))
    sums = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
    behind = [row for row in rows if row[3] < 0.98 * row[2]]
    header = ["PDF", "The source's words", "In its order, pdftotext", "In its order, Ambit"]
    print_table(header, [[f"All {len(rows)}, of which {len(behind)} under 98% of pdftotext", *sums], *behind])


def compare_one_page(folder: Path) -> None:
    with ambit(folder) as server:
        digests = {path: server.call("summarize_document", path=str(path)) for path in readable(folder, {".pdf"})}
    count, path = max((int(re.findall(r"(\d+) pages?", digest)[0]), path) for path, digest in digests.items())
    page = str(count // 2)
    command = [AMBIT, "read-file", str(path), "--pages", page]
    with ambit(folder) as server:
        rows = [
            ["One page, MCP", milliseconds(lambda: server.call("read_file", path=str(path), pages=page), 9)],
            ["One page, command line", milliseconds(lambda: subprocess.check_output(command), 9)],
            ["One page, pdftotext", milliseconds(lambda: pdftotext(path, "-f", page, "-l", page), 9)],
            ["Every page, MCP search", milliseconds(lambda: server.call("search_text", pattern="zq", path=str(path)))],
            ["Every page, pdftotext", milliseconds(lambda: pdftotext(path))],
        ]
    print_table([f"A PDF of {count} pages", "ms"], rows)


def readable(folder: Path, extensions: set[str]) -> list[Path]:
    """Leaves out the files that need a password."""
    with ambit(folder) as server:

        def opens(path: Path) -> bool:
            call = {"name": "read_file", "arguments": {"path": str(path), "pages": "1"}}
            return not server.request("tools/call", call).get("isError")

        return [path for path in sorted(folder.iterdir()) if path.suffix in extensions and opens(path)]


def markitdown_python() -> str:
    python = CACHE / "markitdown/bin/python"
    if "MARKITDOWN_PYTHON" not in os.environ and not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parent.parent], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", MARKITDOWN], check=True)
    return os.environ.get("MARKITDOWN_PYTHON", str(python))


def compare_markitdown(folder: Path) -> None:
    """Ambit's time includes starting its server and worker; markitdown's leaves out its start."""

    def read_all(paths: list[Path]) -> None:
        with ambit(folder) as server:
            for path in paths:
                read_whole(server, path)

    rows, paths = [], readable(folder, BOTH_READ)
    for name, group in [("PDF", {".pdf"}), ("Office, EPUB and notebooks", BOTH_READ - {".pdf"})]:
        if chosen := [path for path in paths if path.suffix in group]:
            command = [markitdown_python(), "-c", CONVERT_ALL, *map(str, chosen)]
            printed = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)
            converted = re.findall(r"(?m)^converted (\S+) (.*)$", printed)
            theirs = sum(float(spent) for spent, _ in converted)
            ours = milliseconds(partial(read_all, [Path(path) for _, path in converted]))
            rows.append([name, len(converted), theirs, ours, theirs / ours])
    print_table(["Kind", "Files", "markitdown, ms", "Ambit, ms", "Ratio"], rows)


def time_searches(folder: Path) -> None:
    paths = readable(folder, BOTH_READ)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        many, five, code = (Path(scratch, name) for name in ["many", "five", "code"])
        many.mkdir()
        five.mkdir()
        for number, path in zip(range(200), itertools.cycle(paths)):
            shutil.copy2(path, many / f"{number}-{path.name}")
        by_size = sorted(paths, key=lambda path: path.stat().st_size)
        for path in {path.suffix: path for path in by_size if path.suffix not in {".xls", ".ipynb"}}.values():
            shutil.copy2(path, five)
        shutil.copytree(django(), code)

        def first_and_repeated(name: str, place: Path) -> list[object]:
            with ambit(place) as server:
                search = partial(server.call, "search_text", pattern="termination")
                start = time.perf_counter()
                while "still being extracted" in search():
                    pass
                first = (time.perf_counter() - start) * 1000
                time.sleep(2)
                repeated = milliseconds(search, 21)
                return [name, first, repeated, first / repeated]

        rows = [first_and_repeated("200 documents", many), first_and_repeated("Django", code)]
        pdfs = [path for path in by_size if path.suffix == ".pdf"]
        for path in pdfs[len(pdfs) // 2 :][:5]:
            shutil.copy2(path, code)
        rows.append(first_and_repeated("Django with 5 PDFs", code))
        print_table(["Search of", "First, ms", "Repeated, ms", "Ratio"], rows)
        with ambit(five) as server:
            digest = server.call("summarize_all_documents")
        print_table(["Digest of", "Bytes"], [[digest.splitlines()[0], len(digest.encode())]])


JOBS = {
    "words": compare_words,
    "order": compare_order,
    "page": compare_one_page,
    "markitdown": compare_markitdown,
    "search": time_searches,
}

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for job in sys.argv[2:] or JOBS:
        JOBS[job](Path(sys.argv[1]).resolve())
