"""Prints the licences of the crates that pinfold's binary is built from on this machine. scripts/package runs it."""

import json
import re
import subprocess
import sys
from pathlib import Path

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], stdout=subprocess.PIPE, text=True, check=True).stdout


def linked_crates() -> dict[str, Path]:
    """Each one's folder, by its name, version and licence."""
    # The metadata alone would also count what only the tests' features bring in.
    tree = cargo("tree", "--package=pinfold", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return {
        f"{crate['name']} {crate['version']} ({crate['license']})": Path(crate["manifest_path"]).parent
        for crate in json.loads(cargo("metadata", "--format-version=1"))["packages"]
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked
    }


def main() -> None:
    crates_by_text: dict[str, list[str]] = {}
    for crate, folder in sorted(linked_crates().items()):
        # Code that a crate took from elsewhere may have its licence in a folder below.
        files = [path for path in folder.rglob("*") if LICENCE_FILE.match(path.name) and path.is_file()]
        if not files:
            sys.exit(f"{sys.argv[0]}: {crate} has no licence file in {folder}; use a version that has one")
        for text in sorted({path.read_text(encoding="utf-8").strip("\n") for path in files}):
            crates_by_text.setdefault(text, []).append(crate)
    for text, crates in crates_by_text.items():
        sys.stdout.buffer.write("\n".join(["", "=" * 80, *crates, "-" * 80, text, ""]).encode())


if __name__ == "__main__":
    main()
