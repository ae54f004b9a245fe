"""The git tools against the git program and mcp-server-git.

bench/run git agree REPOSITORY...   compare log, diff totals and blame with git's
bench/run git speed REPOSITORY...   time the four tools; give each work tree a few uncommitted changes first
bench/run git large REPOSITORY      time the first and later statuses; creates and removes one untracked file
bench/run git flood FOLDER          run a task that prints 1 GB
"""

import random
import re
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from common import AMBIT, CACHE, Server, ambit, milliseconds, print_table

PEER = "mcp-server-git==2026.10.19"
SAMPLES = 12


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def peer(folder: Path) -> Server:
    environment = CACHE / "mcp-server-git"
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", PEER], check=True)
    return Server([environment / "bin/mcp-server-git", "--repository", folder])


def source_files(folder: Path) -> list[str]:
    return [name for name in git(folder, "ls-files").splitlines() if name.endswith((".py", ".c", ".h", ".rs", ".go"))]


def blamed(server: Server, path: str) -> list[str]:
    commits, commit = [], ""
    for line in server.call("git_blame", path=path).split("\n"):
        if line.startswith(" "):
            commits.append(commit)
        else:
            commit = line.split()[1][:8].replace("not", "0" * 8)
    return commits


def agree(folder: Path) -> list[object]:
    chance = random.Random(1)
    files = chance.sample(source_files(folder), SAMPLES)
    with ambit(folder, config="reply_bytes = 1000000") as server:
        same_logs = 0
        paths = ["", *sorted({str(Path(name).parent) for name in files} - {"."})]
        for path in paths:
            log = re.findall(r"^([0-9a-f]{8})", server.call("git_log", path=path, limit=5000), re.MULTILINE)
            expected = git(folder, "log", "-5000", "--format=%H", "--", *filter(None, [path])).split()
            same_logs += log == [commit[:8] for commit in expected]
        same_diffs = 0
        commits = chance.sample(git(folder, "rev-list", "--no-merges", "HEAD").split(), 200)
        for commit in commits:
            totals = re.search(
                r"^(\d+) files? with changes, \+(\d+) -(\d+)", server.call("git_diff", revision=commit), re.MULTILINE
            )
            rows = [row.split("\t") for row in git(folder, "show", "--numstat", "--format=", commit).splitlines()]
            sums = [len(rows), *(sum(int(row[side]) for row in rows if row[side] != "-") for side in (0, 1))]
            is_same = sums == ([int(number) for number in totals.groups()] if totals else [0, 0, 0])
            same_diffs += is_same
            if not is_same:
                print(f"differs: {commit}", file=sys.stderr)
        same_lines = lines = 0
        for name in files:
            expected = [line[:8] for line in git(folder, "blame", "--root", "-l", "--", name).split("\n")[:-1]]
            same_lines += sum(ours == theirs for ours, theirs in zip(blamed(server, name), expected, strict=False))
            lines += len(expected)
    count = git(folder, "rev-list", "--count", "HEAD").strip()
    return [folder.name, count, f"{same_logs}/{len(paths)}", f"{same_diffs}/{len(commits)}", f"{same_lines}/{lines}"]


def speed(folder: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    with ambit(folder, config="reply_bytes = 1000000") as server, peer(folder) as other:
        jobs: list[tuple[str, str, dict[str, object]]] = [
            ("git_status", "git_status", {}),
            ("git_diff", "git_diff_unstaged", {}),
            ("git_log", "git_log", {"max_count": 20}),
        ]
        for tool, other_tool, arguments in jobs:
            ours = milliseconds(partial(server.call, tool), 21)
            theirs = milliseconds(partial(other.call, other_tool, repo_path=str(folder), **arguments), 21)
            command = [AMBIT, tool.replace("_", "-")]
            alone = milliseconds(partial(subprocess.run, command, cwd=folder, check=True, capture_output=True), 7)
            rows.append([folder.name, tool, ours, alone, "mcp-server-git", theirs, theirs / ours])
        files = source_files(folder)
        largest = max(files, key=lambda name: (folder / name).stat().st_size)
        for name in [largest, *random.Random(2).sample(files, 3)]:
            theirs = milliseconds(partial(git, folder, "blame", "--", name), 3)
            # A server remembers history, so the first blame needs one of its own.
            with ambit(folder, config="reply_bytes = 1000000") as fresh:
                for when in ("first", "again"):
                    ours = milliseconds(partial(fresh.call, "git_blame", path=name))
                    rows.append([folder.name, f"blame {name}, {when}", ours, "", "git blame", theirs, theirs / ours])
    return rows


def large(folder: Path) -> list[list[object]]:
    theirs = milliseconds(partial(git, folder, "status"), 7)
    firsts, later = [], []
    probe = folder / "ambit-bench-probe.txt"
    for _ in range(3):
        with ambit(folder) as server:
            firsts.append(milliseconds(partial(server.call, "git_status")))
            # A model's turn, during which the watches are set.
            time.sleep(2)
            for _ in range(5):
                probe.touch(exist_ok=False)
                try:
                    start = time.perf_counter()
                    assert probe.name in server.call("git_status")
                    later.append((time.perf_counter() - start) * 1000)
                finally:
                    probe.unlink()
    times = {"first": statistics.median(firsts), "later, after a change": statistics.median(later)}
    return [
        [folder.name, f"git_status, {when}", ours, "", "git status", theirs, theirs / ours]
        for when, ours in times.items()
    ]


def flood(folder: Path) -> list[object]:
    config = """[tasks.flood]\ncommand = ["sh", "-c", "yes 'test some::module::case ... ok' | head -c 1000000000"]"""
    with ambit(folder, config=config) as server:
        start = time.perf_counter()
        reply = server.call("run_task", name="flood")
        return [time.perf_counter() - start, len(reply), server.megabytes("VmHWM")]


def main() -> None:
    if len(sys.argv) < 3:
        print(__doc__)
        return
    job, folders = sys.argv[1], [Path(name).resolve() for name in sys.argv[2:]]
    if job == "agree":
        print_table(["Repository", "Commits", "Logs", "Diff totals", "Blamed lines"], list(map(agree, folders)))
    elif job == "flood":
        print_table(["Seconds", "Reply bytes", "Peak MB"], [flood(folders[0])])
    else:
        rows = [row for folder in folders for row in {"speed": speed, "large": large}[job](folder)]
        print_table(["Repository", "Call", "MCP ms", "Command ms", "Peer", "Peer ms", "Times faster"], rows)


if __name__ == "__main__":
    main()
