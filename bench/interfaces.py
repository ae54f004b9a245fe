"""Every tool through stdio, HTTP and the command line.

Usage: bench/run interfaces REPOSITORY SOURCE_FILE SYMBOL [ROUNDS]. The file defines the symbol. Each round calls every
tool once and leaves the repository as it was, so a server answers after changes, as it does in use.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from common import AMBIT, CACHE, Json, ambit, milliseconds, print_table, until_idle
from over_http import Client, serving

Plan = list[tuple[str, Json]]
Times = dict[str, float]


def plan(project: Path, source: str, symbol: str) -> Plan:
    edit = {"oldText": symbol, "newText": f"{symbol}2", "replaceAll": True}
    return [
        ("read_file", {"path": source}),
        ("list_directory", {"path": str(Path(source).parent)}),
        ("search_files", {"pattern": Path(source).stem}),
        ("search_text", {"pattern": symbol}),
        ("get_allowed_paths", {}),
        ("get_system_info", {}),
        ("analyze_project", {}),
        ("analyze_structure", {}),
        ("analyze_dependencies", {}),
        ("count_lines", {}),
        ("analyze_file", {"path": source}),
        ("find_symbol", {"name": symbol}),
        ("create_project_docs", {"docType": "architecture"}),
        ("summarize_directory", {}),
        ("summarize_document", {"path": next(project.glob("[Rr][Ee][Aa][Dd]*")).name}),
        ("summarize_all_documents", {}),
        ("create_directory", {"path": "trial"}),
        ("write_file", {"path": "trial/a.txt", "content": "one\n"}),
        ("copy_file", {"source": "trial/a.txt", "destination": "trial/b.txt"}),
        ("move_file", {"source": "trial/b.txt", "destination": "trial/c.txt"}),
        ("create_sample_file", {"path": "trial/sample.txt"}),
        ("delete_file", {"path": "trial", "recursive": True}),
        ("edit_file", {"path": source, "edits": [edit]}),
        ("git_status", {}),
        ("git_diff", {}),
        ("undo", {}),
        ("git_log", {"path": source}),
        ("git_blame", {"path": source}),
        ("run_task", {"name": "nothing"}),
        ("echo", {"message": "hello"}),
        ("get_current_time", {}),
        ("calculate", {"expression": "6 * 7"}),
    ]


def medians(calls: Plan, rounds: int, time_call: Callable[[str, Json], float]) -> Times:
    times = defaultdict(list)
    for tool, arguments in calls * rounds:
        times[tool].append(time_call(tool, arguments))
    return {tool: statistics.median(spent) for tool, spent in times.items()}


def over_stdio(project: Path, config: str, calls: Plan, rounds: int) -> tuple[Times, dict[str, int]]:
    """The first round is not timed: it gives the replies' sizes, and starts the index."""
    with ambit(project, "--tools", "all", config=config) as server:
        missing = {tool["name"] for tool in server.request("tools/list", {})["tools"]} - dict(calls).keys()
        if missing:
            raise RuntimeError(f"the plan lacks {missing}")
        sizes = {tool: len(server.call(tool, **arguments).encode()) for tool, arguments in calls}
        until_idle(server.process.pid)
        times = medians(calls, rounds, lambda tool, arguments: milliseconds(lambda: server.call(tool, **arguments)))
        print(f"Peak memory over stdio: {server.megabytes('VmHWM'):.0f} MB\n")
        return times, sizes


def over_http(project: Path, environment: dict[str, str], calls: Plan, rounds: int) -> Times:
    with serving(project, environment, 1, "--tools", "all") as (process, port, [token]), asyncio.Runner() as runner:
        client = Client(port, token, is_new_era=True)
        runner.run(client.connect())

        def time_call(tool: str, arguments: Json) -> float:
            return runner.run(client.call(tool, arguments))

        medians(calls, 1, time_call)
        until_idle(process)
        times = medians(calls, rounds, time_call)
        client.writer.close()
        return times


def on_command_line(project: Path, environment: dict[str, str], calls: Plan, rounds: int) -> Times:
    def time_call(tool: str, arguments: Json) -> float:
        flags = [
            f"--{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in arguments.items()
        ]
        return milliseconds(lambda: subprocess.check_output([AMBIT, tool, *flags], cwd=project, env=environment))

    return medians(calls, rounds, time_call)


def main(project: Path, source: str, symbol: str, rounds: int) -> None:
    calls = plan(project, source, symbol)
    config = f'[tasks.nothing]\ncommand = ["true"]\nfolder = "{project}"\n'
    stdio, sizes = over_stdio(project, config, calls, rounds)
    with tempfile.TemporaryDirectory(dir=CACHE) as home:
        Path(home, "ambit").mkdir()
        Path(home, "ambit/config.toml").write_text(config)
        environment = {**os.environ, "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": f"{home}/state"}
        http = over_http(project, environment, calls, rounds)
        command_line = on_command_line(project, environment, calls, rounds)
    rows = [[f"`{tool}`", stdio[tool], http[tool], command_line[tool], sizes[tool]] for tool, _ in calls]
    print_table([project.name, "stdio, ms", "HTTP, ms", "Command line, ms", "Reply, bytes"], rows)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3], int(sys.argv[4]) if len(sys.argv) > 4 else 5)
