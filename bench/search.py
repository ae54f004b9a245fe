"""Times search and line counts beside ripgrep and tokei, and checks that the answers agree.

    bench/run search TREE

Needs Linux, and `rg` and `tokei` on the PATH. It adds one file to TREE while it runs.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import common
from common import AMBIT, Server, ambit, processor_ticks, until_idle

RG = ["rg", "--no-config", "--hidden", "--glob=!.git"]
RG_FLAGS = {"literal": "-F", "ignoreCase": "-i", "wholeWord": "-w", "multiline": "-U"}
GLOBS = ["*.py", "Makefile", "*test*", "*.{json,yaml}", "**/include/**/*.h", "*config*.c"]


@dataclass(frozen=True)
class Query:
    pattern: str
    option: str = ""

    def arguments(self) -> dict[str, Any]:
        return {"pattern": self.pattern} | ({self.option: True} if self.option else {})

    def ripgrep(self, *flags: str) -> list[str]:
        return [*RG, *flags, *([RG_FLAGS[self.option]] if self.option else []), "-e", self.pattern, "."]


# What people ask of any project, and what no index can help with.
GENERAL_QUERIES = [
    Query("e"),
    Query("zq"),
    Query("if", "wholeWord"),
    Query("return"),
    Query("the", "ignoreCase"),
    Query("url"),
    Query("TODO"),
    Query("FIXME|XXX|HACK"),
    Query("deprecated", "ignoreCase"),
    Query("deadlock", "ignoreCase"),
    Query("race condition"),
    Query("password", "wholeWord"),
    Query("int main(", "literal"),
    Query("SELECT .* FROM"),
    Query(r"^class \w+Error"),
    Query(r"https?://github\.com/\w+"),
    Query(r"Copyright.*20(19|2[0-2])"),
    Query(r"\b\d{1,3}(\.\d{1,3}){3}\b"),
    Query(r"[ \t]+$"),
    Query(r"[A-Z]{12,}_[0-9]+\b"),
    Query(r"[^\x00-\x7F]{4}"),
    Query("müller", "ignoreCase"),
    Query(r"else\s*\{\s*\n\s*break;", "multiline"),
    Query("no_such_name_anywhere"),
]
# Each is filled with names drawn from the tree.
NAME_QUERIES: list[Callable[[str, str], Query]] = [
    lambda name, _: Query(name),
    lambda name, _: Query(name, "wholeWord"),
    lambda name, _: Query(name.upper(), "ignoreCase"),
    lambda name, _: Query(name + "(", "literal"),
    lambda name, other: Query(f"{name}|{other}"),
    lambda name, _: Query(rf"{name[:5]}\w*{name[-4:]}\b"),
    lambda name, _: Query(rf"^\s*\w+.*\b{name}\s*[(=]"),
    lambda name, _: Query(rf"{name}\([^)]*\n[^)]*\)", "multiline"),
]


def seconds(job: Callable[[], object], runs: int) -> float:
    return common.milliseconds(job, runs) / 1000


def run(command: list[str]) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout.decode("latin-1")


def draw_queries(seed: int) -> list[Query]:
    """A name is drawn as often as it is used, as when someone looks up what they have just read."""
    chance = random.Random(seed)
    files = sorted(run([*RG, "--files", "--glob=*.{c,cc,h,py,rs,go,js,ts,java}"]).splitlines())

    def name() -> str:
        while True:
            if names := re.findall(r"\b[A-Za-z]\w{6,40}(?=\()", Path(chance.choice(files)).read_text("latin-1"), re.A):
                return str(chance.choice(names))

    return [make(name(), name()) for make in NAME_QUERIES * 4]


def report(job: str, ours: float, peer: float) -> None:
    print(f"{job:<58} {ours * 1e3:9.2f} ms {peer * 1e3:9.1f} ms {peer / ours:8.2f}x", flush=True)


def time_start(tree: Path, runs: int) -> Server:
    query = Query("deprecated")
    scan = seconds(partial(run, query.ripgrep("-n")), runs + 2)
    report("ambit search-text", seconds(partial(run, [AMBIT, "search-text", query.pattern]), runs + 2), scan)
    server = ambit(tree)
    start = time.perf_counter()
    report("first search after start", seconds(partial(server.call, "search_text", **query.arguments()), 1), scan)
    ready = until_idle(server.process.pid) - start
    print(f"index ready {ready:.2f} s after the first call was sent: {ready / scan:.1f} ripgrep scans")
    print(f"memory with the index ready: {server.megabytes('VmRSS'):.0f} MB")
    return server


def time_searches(server: Server, queries: list[Query], runs: int) -> None:
    """ripgrep only counts, which spares it the printing. Ambit counts and returns its first page of lines."""
    ratios, differing = [], 0
    for query in queries:
        start = time.perf_counter()
        counts = [int(count) for count in run(query.ripgrep("--count", "--no-filename")).split()]
        peer = time.perf_counter() - start
        if runs > 1:
            peer = seconds(partial(run, query.ripgrep("--count", "--no-filename")), runs)
        search = partial(server.call, "search_text", **query.arguments())
        ours = seconds(search, runs if runs > 1 else 2)
        # With -U, --count counts matches and not their lines.
        lines = run(query.ripgrep()).count("\n") if query.option == "multiline" else sum(counts)
        expected, found = f"{lines} matching lines in {len(counts)} files", search().split("\n")[0]
        report(f"{query.pattern[:36]} {query.option} ({lines})", ours, peer)
        ratios.append(peer / ours)
        if found != expected:
            differing += 1
            print(f"  ripgrep: {expected}; Ambit: {found}")
    print(f"{len(ratios)} queries: median {statistics.median(ratios):.1f}x, worst {min(ratios):.2f}x", end="; ")
    print(f"{differing} with other totals than ripgrep's")


def time_listings(server: Server, runs: int) -> None:
    for glob in GLOBS:
        ours = seconds(partial(server.call, "search_files", pattern=glob), runs + 2)
        report(f"search_files {glob}", ours, seconds(partial(run, [*RG, "--files", "-g", glob]), runs + 2))


def time_line_counts(tree: Path, runs: int) -> None:
    tokei = seconds(partial(run, ["tokei", "--hidden"]), runs)
    report("ambit count-lines", seconds(partial(run, [AMBIT, "count-lines"]), runs), tokei)
    server = ambit(tree)
    count = partial(server.call, "count_lines")
    report("count_lines, first call", seconds(count, 1), tokei)
    until_idle(server.process.pid)
    with tempfile.NamedTemporaryFile("w", prefix="bench", suffix=".c", dir=tree) as file:

        def change_and_count() -> None:
            print("int added;", file=file, flush=True)
            count()

        report("count_lines after one file changed", seconds(change_and_count, 5), tokei)
    print("Ambit:", count().split("\n")[0])
    total = json.loads(run(["tokei", "--hidden", "--output=json"]))["Total"]
    print("tokei:", {kind: total[kind] for kind in ("code", "comments", "blanks")})
    server.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=lambda path: Path(path).resolve())
    parser.add_argument("--runs", type=int, default=3, help="runs of each job, of which the median counts")
    parser.add_argument("--seed", type=int, default=1, help="chooses the names to search for")
    parser.add_argument("--jobs", default="start,general,names,files,lines")
    options = parser.parse_args()
    jobs = options.jobs.split(",")
    os.chdir(options.tree)
    run(Query("warm the page cache").ripgrep())
    if jobs != ["lines"]:
        server = time_start(options.tree, options.runs)
        queries = GENERAL_QUERIES * ("general" in jobs) + (draw_queries(options.seed) if "names" in jobs else [])
        if queries:
            time_searches(server, queries, options.runs)
        if "files" in jobs:
            time_listings(server, options.runs)
        ticks = processor_ticks(server.process.pid)
        time.sleep(2)
        print(f"idle for 2 s: {processor_ticks(server.process.pid) - ticks} processor ticks", end="; ")
        print(f"memory {server.megabytes('VmRSS'):.0f} MB, at its peak {server.megabytes('VmHWM'):.0f} MB")
        server.close()
    if "lines" in jobs:
        time_line_counts(options.tree, options.runs)


if __name__ == "__main__":
    main()
