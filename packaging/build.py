#!/usr/bin/env python3
"""Packs binaries that are already built: for npm, as wheels, .mcpb bundles and plain archives, with server.json."""

import argparse
import base64
import gzip
import hashlib
import io
import json
import re
import struct
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

ROOT = Path(__file__).resolve().parent.parent
CARGO = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))
NAME: str = CARGO["package"]["name"]
DESCRIPTION: str = CARGO["package"]["description"]
VERSION: str = CARGO["workspace"]["package"]["version"]
LICENSE: str = CARGO["workspace"]["package"]["license"]

# By Rust's target: Node's names for the system and the processor, and the wheel's platform.
TARGETS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64", "manylinux_2_{glibc}_x86_64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64", "manylinux_2_{glibc}_aarch64"),
    "x86_64-apple-darwin": ("darwin", "x64", "macosx_10_12_x86_64"),
    "aarch64-apple-darwin": ("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": ("win32", "x64", "win_amd64"),
    "aarch64-pc-windows-msvc": ("win32", "arm64", "win_arm64"),
}
EXECUTABLES = {"ambit", "ambit.exe", "launcher.js"}
# One date for all files, so that the same binaries give the same packages.
DATE, TIMESTAMP = (2000, 1, 1, 0, 0, 0), 946_684_800

Files = dict[str, bytes]


@dataclass
class Binary:
    target: str
    content: bytes
    licences: Files

    def __post_init__(self) -> None:
        self.system, self.processor, wheel_platform = TARGETS[self.target]
        self.name = "ambit.exe" if self.system == "win32" else "ambit"
        self.npm_name = f"{NAME}-{self.system}-{self.processor}"
        glibc = max((int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", self.content)), default=17)
        self.wheel_platform = wheel_platform.format(glibc=glibc)


@dataclass
class Release:
    out: Path
    repository: str | None

    def __post_init__(self) -> None:
        self.server: dict[str, Any] = json.loads((ROOT / "server.json").read_text("utf-8"))
        if {part["version"] for part in [self.server, *self.server["packages"]]} != {VERSION}:
            sys.exit(f"error: server.json must state the version of Cargo.toml, {VERSION}")
        if self.repository:
            owner = urlparse(self.repository).path.split("/")[1]
            self.server["name"] = self.server["name"].replace("OWNER", owner)
            self.server["repository"] = {"url": self.repository, "source": "github"}
        self.readme = (ROOT / "README.md").read_text("utf-8")


def as_json(value: object) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def mode_of(name: str) -> int:
    return 0o755 if name.rpartition("/")[2] in EXECUTABLES else 0o644


def write_tar(path: Path, files: Files) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime = len(content), mode_of(name), TIMESTAMP
            tar.addfile(entry, io.BytesIO(content))


def write_zip(path: Path, files: Files) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, DATE)
            entry.create_system, entry.external_attr = 3, (0o100000 | mode_of(name)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def has_symbols(content: bytes) -> bool:
    """Whether this is a 64-bit ELF file with a section of the type SHT_SYMTAB."""
    if not content.startswith(b"\x7fELF\x02"):
        return False
    start, entry_size, count = struct.unpack_from("<Q10xHH", content, 0x28)
    return any(struct.unpack_from("<4xI", content, start + index * entry_size) == (2,) for index in range(count))


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def licences_for(target: str) -> Files:
    """Ours, and those of the libraries in the binary, most of which ask to be passed on."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}"]
    packages = json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]
    users: dict[str, list[str]] = {}
    for package in filter(lambda package: package["source"], packages):
        folder = Path(package["manifest_path"]).parent
        # A -sys crate's C library lies one folder down.
        found = [*folder.glob("*"), *(folder.glob("*/*") if package["links"] else [])]
        paths = sorted(path for path in found if re.match(r"(?i)licen[cs]e|copying|notice", path.name))
        texts = [path.read_text("utf-8", "replace").strip() for path in paths if path.is_file()]
        for text in texts or [f"Licence: {package['license']}"]:
            users.setdefault(text, []).append(f"{package['name']} {package['version']}")
    notices = "".join(f"==== {', '.join(names)}\n\n{text}\n\n" for text, names in users.items())
    return {"LICENSE": (ROOT / "LICENSE").read_bytes(), "THIRD-PARTY-LICENSES": notices.encode()}


def write_npm(release: Release, binaries: list[Binary]) -> None:
    def write(name: str, fields: dict[str, object], files: Files) -> None:
        manifest: dict[str, object] = {"name": name, "version": VERSION, "description": DESCRIPTION, "license": LICENSE}
        if release.repository:
            manifest["repository"] = {"type": "git", "url": f"git+{release.repository}.git"}
        content = {"package.json": as_json(manifest | fields), **files}
        write_tar(release.out / f"{name}-{VERSION}.tgz", under("package", content))

    for binary in binaries:
        platform: dict[str, object] = {"os": [binary.system], "cpu": [binary.processor], "preferUnplugged": True}
        if binary.system == "linux":
            platform["libc"] = ["glibc"]
        write(binary.npm_name, platform, {f"bin/{binary.name}": binary.content, **binary.licences})
    launcher: dict[str, object] = {
        "mcpName": release.server["name"],
        "keywords": CARGO["package"]["keywords"],
        "bin": {NAME: "launcher.js", "ambit": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {binary.npm_name: VERSION for binary in binaries},
    }
    files = {path.name: path.read_bytes() for path in [ROOT / "packaging/launcher.js", ROOT / "LICENSE"]}
    write(NAME, launcher, {**files, "README.md": release.readme.encode()})


def write_wheel(release: Release, binary: Binary) -> None:
    module = NAME.replace("-", "_")
    stem, tag = f"{module}-{VERSION}", f"py3-none-{binary.wheel_platform}"
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {NAME}",
        f"Version: {VERSION}",
        f"Summary: {DESCRIPTION}",
        f"License-Expression: {LICENSE}",
        *(f"License-File: {name}" for name in binary.licences),
        *([f"Project-URL: Repository, {release.repository}"] if release.repository else []),
        "Requires-Python: >=3.8",
        "Description-Content-Type: text/markdown",
        # The MCP registry takes this line as proof that the package is the server's.
        f"\n{release.readme}\n<!-- mcp-name: {release.server['name']} -->\n",
    ]
    about = {
        "METADATA": "\n".join(metadata).encode(),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        "entry_points.txt": f"[console_scripts]\n{NAME} = {module}:main\n".encode(),
        **under("licenses", binary.licences),
    }
    files = {
        f"{module}.py": (ROOT / "packaging/launcher.py").read_bytes(),
        f"{stem}.data/scripts/{binary.name}": binary.content,
        **under(f"{stem}.dist-info", about),
    }
    rows = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}"
        for name, content in files.items()
    ]
    record = f"{stem}.dist-info/RECORD"
    write_zip(release.out / f"{stem}-{tag}.whl", {**files, record: "\n".join([*rows, f"{record},,\n"]).encode()})


def write_bundle(release: Release, binary: Binary) -> None:
    """One bundle a target: a manifest can tell systems apart, but not processors."""
    program = f"server/{binary.name}"
    picker = {"title": "Folders", "description": "The assistant can read and change these folders, and no others"}
    manifest = {
        "manifest_version": "0.3",
        "name": "ambit",
        "display_name": release.server["title"],
        "version": VERSION,
        "description": DESCRIPTION,
        "author": {"name": "The Ambit authors"},
        "license": LICENSE,
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {"command": f"${{__dirname}}/{program}", "args": ["serve", "${user_config.folders}"]},
        },
        "user_config": {"folders": {"type": "directory", **picker, "multiple": True, "required": True}},
        "tools_generated": True,
        "prompts_generated": True,
        "compatibility": {"platforms": [binary.system]},
    }
    files = {"manifest.json": as_json(manifest), program: binary.content, **binary.licences}
    write_zip(release.out / f"ambit-{VERSION}-{binary.system}-{binary.processor}.mcpb", files)


def write_archive(release: Release, binary: Binary) -> None:
    write, extension = (write_zip, "zip") if binary.system == "win32" else (write_tar, "tar.gz")
    stem = f"ambit-{VERSION}-{binary.target}"
    write(release.out / f"{stem}.{extension}", under(stem, {binary.name: binary.content, **binary.licences}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", metavar="TARGET=BINARY", help=f"TARGET: {', '.join(TARGETS)}")
    parser.add_argument("--out", type=Path, default=ROOT / "target/packages", help="default: target/packages")
    parser.add_argument("--repository", metavar="URL", help="the project's page on GitHub; publishing needs it")
    options = parser.parse_args()
    repository = options.repository and options.repository.removesuffix("/").removesuffix(".git")
    if repository and not re.fullmatch(r"https://github\.com/[\w-]+/[\w.-]+", repository):
        parser.error("--repository takes the form https://github.com/OWNER/NAME")
    binaries = []
    for target, _, path in (pair.partition("=") for pair in options.binaries):
        if target not in TARGETS or not Path(path).is_file():
            parser.error(f"{target}={path} must name a known target and a file")
        content = Path(path).read_bytes()
        if has_symbols(content):
            parser.error(f"{path} still has its symbols; build it with --release, or run strip on it")
        binaries.append(Binary(target, content, licences_for(target)))

    release = Release(options.out, repository)
    release.out.mkdir(parents=True, exist_ok=True)
    write_npm(release, binaries)
    for binary in binaries:
        for write in (write_wheel, write_bundle, write_archive):
            write(release, binary)
    (release.out / "server.json").write_bytes(as_json(release.server))
    packages = sorted(release.out.glob(f"ambit*-{VERSION}*"))
    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in packages]
    (release.out / "SHA256SUMS").write_bytes("".join(sums).encode())
    for path in packages:
        print(f"{path.stat().st_size / 1e6:5.1f} MB  {path}")


if __name__ == "__main__":
    main()
