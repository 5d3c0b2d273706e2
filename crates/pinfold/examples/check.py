"""Asks pinfold's gate about a shell line or a tool call, with Python's standard library alone.

    python3 check.py "$(command -v pinfold)" 'git push --force'
    python3 check.py "$(command -v pinfold)" Read '{"file_path": ".env"}'
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

STATUSES = {"safe": 0, "confirm": 1, "deny": 2}


@dataclass(frozen=True)
class Decision:
    verdict: str
    reason: str
    rule: str | None = None
    danger: str | None = None


def check_line(pinfold: Path, line: str) -> Decision:
    return check(pinfold, ["--", line])


def check_tool(pinfold: Path, name: str, arguments: str) -> Decision:
    # With `=`, no value can be taken for a flag.
    return check(pinfold, [f"--tool={name}", f"--args={arguments}"])


def check(pinfold: Path, call: list[str]) -> Decision:
    """Whatever goes wrong is a deny."""
    # A search of PATH, or a relative path, could find a file that a confined command wrote.
    if not pinfold.is_absolute():
        return Decision("deny", f"{pinfold} is not an absolute path")
    try:
        command = [str(pinfold), "check", "--json", *call]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=30, check=False)
        answer = json.loads(done.stdout)
        if STATUSES[answer["verdict"]] != done.returncode:
            return Decision("deny", f"pinfold's status {done.returncode} contradicts its verdict")
        return Decision(answer["verdict"], answer["reason"], answer["rule"], answer["danger"])
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError, TypeError) as error:
        return Decision("deny", f"pinfold gave no verdict: {error!r}")


def main() -> int:
    match sys.argv[1:]:
        case [pinfold, line]:
            decision = check_line(Path(pinfold), line)
        case [pinfold, name, arguments]:
            decision = check_tool(Path(pinfold), name, arguments)
        case _:
            print(__doc__, file=sys.stderr)
            return STATUSES["deny"]
    print(f"{decision.verdict}: {decision.reason}")
    return STATUSES[decision.verdict]


if __name__ == "__main__":
    sys.exit(main())
