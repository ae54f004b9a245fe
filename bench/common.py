"""What the benchmarks share: a minimal MCP client, timing, peers and tables.

Ambit and its peers are driven by the same client, in one run, so that only ratios matter.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

REPOSITORY = Path(__file__).resolve().parent.parent
AMBIT = os.environ.get("AMBIT", str(REPOSITORY / "target/release/ambit"))
# Peers and sample projects are downloaded here once.
CACHE = Path(os.environ.get("AMBIT_BENCH_CACHE", REPOSITORY / "target/bench"))
SERVER_FILESYSTEM = "@modelcontextprotocol/server-filesystem@2026.8.31"

Json = dict[str, Any]


class Server:
    """An MCP server on stdio, with a config and state folder of its own."""

    def __init__(self, command: Sequence[str | Path], config: str = "", home_in: Path = CACHE) -> None:
        CACHE.mkdir(parents=True, exist_ok=True)
        self._home = tempfile.TemporaryDirectory(dir=home_in)
        home = Path(self._home.name)
        (home / "ambit").mkdir()
        (home / "ambit/config.toml").write_text(config)
        environment = {**os.environ, "XDG_CONFIG_HOME": str(home), "XDG_STATE_HOME": str(home / "state")}
        self._last_id = 0
        self.started_at = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        about = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self._home.cleanup()

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: Json) -> Json:
        assert self.process.stdout
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while True:
            message = json.loads(self.process.stdout.readline())
            if message.get("id") == self._last_id and "method" not in message:
                result: Json = message["result"]
                return result

    def call(self, tool: str, **arguments: object) -> str:
        """The reply's text. A failed call must never pass for a fast one."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {text}")
        return text

    def megabytes(self, field: str = "VmRSS") -> float:
        return megabytes(self.process.pid, field)


def megabytes(process: int, field: str = "VmRSS") -> float:
    """Resident memory now, or its peak with VmHWM. Linux only."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def processor_ticks(process: int) -> int:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return int(fields[11]) + int(fields[12])


def until_idle(process: int) -> float:
    """Waits out background work, such as the index. Returns the time at which it last used the processor."""
    ticks, busy_at = processor_ticks(process), time.perf_counter()
    while time.perf_counter() - busy_at < 0.5:
        time.sleep(0.02)
        if (now := processor_ticks(process)) != ticks:
            ticks, busy_at = now, time.perf_counter()
    return busy_at


def ambit(folder: Path, *flags: str, config: str = "") -> Server:
    return Server([AMBIT, "serve", *flags, folder], config)


def server_filesystem(folder: Path) -> Server:
    script = CACHE / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
    if not script.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", CACHE, SERVER_FILESYSTEM], check=True)
    return Server(["node", script, folder])


def django() -> Path:
    """Django 5.2's source distribution."""
    CACHE.mkdir(parents=True, exist_ok=True)
    if not any(CACHE.glob("django-5.2*/")):
        download = ["pip", "download", "--quiet", "--no-binary", ":all:", "--no-deps", "django>=5.2,<5.3"]
        subprocess.run(download, cwd=CACHE, check=True)
        subprocess.run(["tar", "xf", next(CACHE.glob("django-5.2*.tar.gz"))], cwd=CACHE, check=True)
    return next(CACHE.glob("django-5.2*/"))


def milliseconds(action: Callable[[], object], runs: int = 1) -> float:
    """The median of several runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return str(value).replace("|", "\\|")

    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(cell, row)) + " |")
    print()
