"""Serving a team: 64 clients over HTTP on loopback, and what the audit log costs.

Usage: bench/run team [SECONDS]
"""

import asyncio
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from common import CACHE, Json, ambit, django, megabytes, milliseconds, print_table, until_idle
from over_http import Client, serving

CLIENTS = 64
SHARED_FILES = 8
MIX = {"read_file": 7, "search_text": 2, "edit_file": 1}
WORDS = ["get_queryset", "class Meta:", "force_bytes", "SECRET_KEY", "def as_sql", "no_such_word"]
# No index helps with this, and it takes the slowest regex engine.
SLOW_PATTERN = r"(\b\w*\b\W*){12}\d\d\d\W\W\W\W"


def spread(times: list[float]) -> list[object]:
    return [len(times), statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]]


def shared_file(number: int) -> str:
    return f"shared{number % SHARED_FILES}.txt"


async def mixed_load(clients: list[Client], project: Path, seconds: float, process: int) -> None:
    """Each client counts up its own line of a file that seven others edit too."""
    sources = [str(path.relative_to(project)) for path in sorted(project.glob("django/**/*.py"))]
    times: dict[str, list[float]] = defaultdict(list)
    edits = [0] * CLIENTS
    memory: list[object] = []
    start = time.perf_counter()

    async def work(number: int) -> None:
        dice = random.Random(number)
        while time.perf_counter() - start < seconds:
            tool = dice.choices(list(MIX), list(MIX.values()))[0]
            arguments: Json
            if tool == "edit_file":
                old, new = (f"<{number}:{edits[number] + step}>" for step in (0, 1))
                arguments = {"path": shared_file(number), "edits": [{"oldText": old, "newText": new}]}
                edits[number] += 1
            else:
                arguments = {"path": dice.choice(sources)} if tool == "read_file" else {"pattern": dice.choice(WORDS)}
            times[tool].append(await clients[number].call(tool, arguments))

    async def watch_memory() -> None:
        for _ in range(6):
            await asyncio.sleep(seconds / 6)
            memory.append(megabytes(process))

    await asyncio.gather(watch_memory(), *map(work, range(CLIENTS)))
    elapsed = time.perf_counter() - start
    for number, count in enumerate(edits):
        if f"<{number}:{count}>" not in (project / shared_file(number)).read_text():
            raise RuntimeError(f"an edit of client {number} was lost")
    times["all"] = [one for tool in MIX for one in times[tool]]
    print(
        f"{CLIENTS} clients, {elapsed:.0f} s: {len(times['all']) / elapsed:,.0f} calls a second, none failed or lost\n"
    )
    print_table(["Tool", "Calls", "Median ms", "p99 ms"], [[tool, *spread(times[tool])] for tool in [*MIX, "all"]])
    print_table(["After", *(f"{seconds * step / 6:.0f} s" for step in range(1, 7))], [["Resident MB", *memory]])


async def read_beside_a_search(reader: Client, searcher: Client) -> None:
    async def read() -> float:
        return await reader.call("read_file", {"path": "README.rst"})

    alone = [await read() for _ in range(1000)]
    search = asyncio.create_task(searcher.call("search_text", {"pattern": SLOW_PATTERN}))
    await asyncio.sleep(0.05)
    beside: list[float] = []
    while len(beside) < len(alone) and not search.done():
        beside.append(await read())
    if len(beside) < 100:
        raise RuntimeError(f"only {len(beside)} reads fitted into a search of {search.result():.0f} ms")
    search.cancel()
    rows = [["alone", *spread(alone)], ["beside a search on every core", *spread(beside)]]
    print_table(["A small read", "Calls", "Median ms", "p99 ms"], rows)


async def over_http(home: Path, seconds: float) -> None:
    project = Path(shutil.copytree(django(), home / "project"))
    for number in range(CLIENTS):
        with (project / shared_file(number)).open("a") as file:
            file.write(f"<{number}:0>\n")
    environment = {**os.environ, "XDG_CONFIG_HOME": str(home / "config"), "XDG_STATE_HOME": str(home / "state")}
    with serving(project, environment, CLIENTS) as (process, port, tokens):
        clients = [Client(port, token, number % 2 == 0) for number, token in enumerate(tokens)]
        await asyncio.gather(*(client.connect() for client in clients))
        await clients[0].call("search_text", {"pattern": WORDS[0]})
        until_idle(process)
        await mixed_load(clients, project, seconds, process)
        await read_beside_a_search(clients[0], clients[2])
        for client in clients:
            client.writer.close()


def audit_cost() -> None:
    with ambit(django()) as logged, ambit(django(), config="[audit]\nenabled = false") as unlogged:

        def read(is_logged: bool) -> float:
            return milliseconds(lambda: (logged if is_logged else unlogged).call("read_file", path="README.rst"))

        pairs = [(read(True), read(False)) for _ in range(2000)]
    medians = [statistics.median(times) for times in zip(*pairs, strict=True)]
    print_table(["Over stdio", "With the audit log", "Without"], [["A small read, median ms", *medians]])


if __name__ == "__main__":
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        asyncio.run(over_http(Path(folder), float(sys.argv[1]) if len(sys.argv) > 1 else 60))
    audit_cost()
