"""What the HTTP benchmarks share: a server on loopback, and a minimal client."""

import asyncio
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import AMBIT, Json

ABOUT = {"name": "bench", "version": "1"}


@contextmanager
def serving(
    project: Path, environment: dict[str, str], users: int, *flags: str
) -> Iterator[tuple[int, int, list[str]]]:
    """The server's process id, its port, and a token for each user."""
    add = [[AMBIT, "token", "add", f"user{number}", "--write"] for number in range(users)]
    tokens = [subprocess.run(one, env=environment, capture_output=True, check=True, text=True).stdout for one in add]
    command = [AMBIT, "serve", "--http", "127.0.0.1:0", *flags, str(project)]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(next(line for line in server.stderr if "serving" in line).rpartition(":")[2].split("/")[0])
            yield server.pid, port, [token.strip() for token in tokens]
        finally:
            server.kill()


class Client:
    """One kept-alive connection, in either protocol era."""

    def __init__(self, port: int, token: str, is_new_era: bool) -> None:
        self._port = port
        self._is_new_era = is_new_era
        self._last_id = 0
        self._headers = {
            "host": f"127.0.0.1:{port}",
            "authorization": f"Bearer {token}",
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": "2026-07-28" if is_new_era else "2025-11-25",
        }

    async def connect(self) -> None:
        self._reader, self.writer = await asyncio.open_connection("127.0.0.1", self._port)
        if not self._is_new_era:
            params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": ABOUT}
            await self._post({"id": 0, "method": "initialize", "params": params})
            await self._post({"method": "notifications/initialized"})

    async def _post(self, message: Json) -> bytes:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        head = "".join(f"{name}: {value}\r\n" for name, value in self._headers.items())
        self.writer.write(f"POST /mcp HTTP/1.1\r\n{head}content-length: {len(body)}\r\n\r\n".encode() + body)
        status, *lines = (await self._reader.readuntil(b"\r\n\r\n")).decode().strip().splitlines()
        if status.split()[1] not in ("200", "202"):
            raise RuntimeError(status)
        headers = dict(line.split(": ", 1) for line in lines)
        if "mcp-session-id" in headers:
            self._headers["mcp-session-id"] = headers["mcp-session-id"]
        if "content-length" in headers:
            return await self._reader.readexactly(int(headers["content-length"]))
        events = b""
        while size := int(await self._reader.readline(), 16):
            events += (await self._reader.readexactly(size + 2))[:-2]
        await self._reader.readline()
        return last_data(events)

    async def call(self, tool: str, arguments: Json) -> float:
        """Milliseconds. A failed call ends the benchmark."""
        params: Json = {"name": tool, "arguments": arguments}
        if self._is_new_era:
            self._headers |= {"mcp-method": "tools/call", "mcp-name": tool}
            meta = {"protocolVersion": "2026-07-28", "clientInfo": ABOUT, "clientCapabilities": {}}
            params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
        self._last_id += 1
        start = time.perf_counter()
        answer = await self._post({"id": self._last_id, "method": "tools/call", "params": params})
        elapsed = (time.perf_counter() - start) * 1000
        result = json.loads(answer)["result"]
        if result.get("isError") or "out of time" in result["content"][0]["text"][-200:]:
            raise RuntimeError(f"{tool} failed: {result}")
        return elapsed


def last_data(events: bytes) -> bytes:
    return [line for line in events.split(b"\n") if line.startswith(b"data:")][-1].removeprefix(b"data:")
