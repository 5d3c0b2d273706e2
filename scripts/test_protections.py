#!/usr/bin/env python3
"""Removes each protection in turn, in a copy of the source, and expects a test to fail.

scripts/protections/*.toml list them. It needs root, which it uses to run the broken builds as another user, in PID and
mount namespaces of their own.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parent.parent
# With a build folder of its own, so that no broken binary is left where a sound one is expected.
COPY = WORKSPACE / "target/protections"
APART = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
SECONDS_FOR_A_TEST = 120


@dataclass(frozen=True)
class Protection:
    name: str
    file: str
    find: str
    replace: str
    suite: str
    test: str
    variant: str = "native"

    def fault(self) -> str | None:
        """What is wrong with the entry itself, as after the code has moved."""
        path = WORKSPACE / self.file
        count = path.read_text().count(self.find) if path.exists() else 0
        return None if count == 1 else f"{self.name}: {self.file} has its `find` {count} times, and must have it once"

    def cargo_test(self) -> list[str]:
        package, target = self.suite.split("/")
        features = ["--all-features"] if package == "pinfold" else []
        selection = ["--lib"] if target == "lib" else ["--test", target]
        return ["cargo", "test", "--locked", "-p", package, *features, *selection]

    def outcome(self) -> str:
        """How its test fares on the copy as that now is."""
        build = subprocess.run([*self.cargo_test(), "--no-run"], cwd=COPY, capture_output=True, text=True, check=False)
        if build.returncode != 0:
            return f"does not build\n{build.stderr}"
        runner = ["--config", "target.'cfg(unix)'.runner = ['scripts/as-user']"]
        test = subprocess.run(
            [*APART, "timeout", str(SECONDS_FOR_A_TEST), *self.cargo_test(), *runner, "--", "--exact", self.test],
            cwd=COPY,
            env=os.environ | {"PINFOLD_TEST_VARIANT": self.variant},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        with (COPY / "tests.log").open("a") as log:
            log.write(f"== {self.name}\n{test.stdout}")
        if " 1 passed; 0 failed" in test.stdout:
            return "passes"
        return "fails" if " 0 passed; 1 failed" in test.stdout else f"does not run, or hangs\n{test.stdout}"

    def outcome_without(self) -> str:
        path = COPY / self.file
        sound = path.read_text()
        path.write_text(sound.replace(self.find, self.replace))
        try:
            return self.outcome()
        finally:
            path.write_text(sound)


def refresh_copy() -> None:
    """Leaves a file that is the same untouched, so that it is not built again."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=WORKSPACE, text=True).split("\0"):
        source, copy = WORKSPACE / name, COPY / name
        if source.is_file() and not (copy.is_file() and copy.read_bytes() == source.read_bytes()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
    (COPY / "tests.log").write_text("")


def count_unguarded(protections: list[Protection]) -> int:
    unguarded = 0
    # Every control comes first, since they all share one build.
    controls = {protection: protection.outcome() for protection in protections}
    for protection, control in controls.items():
        outcome = protection.outcome_without() if control == "passes" else None
        if outcome == "fails":
            print(f"guarded    {protection.name}", flush=True)
            continue
        unguarded += 1
        how = f"without it, {protection.test} {outcome}" if outcome else f"even with it, {protection.test} {control}"
        print(f"UNGUARDED  {protection.name}: {how}", flush=True)
    return unguarded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only see that each entry still fits the source")
    parser.add_argument("words", nargs="*", help="try only the protections whose name or file holds one of these")
    arguments = parser.parse_args()
    lists = sorted((WORKSPACE / "scripts/protections").glob("*.toml"))
    every = [Protection(**entry) for path in lists for entry in tomllib.loads(path.read_text())["protection"]]
    chosen = [one for one in every if any(word in one.name or word in one.file for word in arguments.words or [""])]
    if not chosen:
        sys.exit("no protection matches")
    if faults := [fault for one in chosen if (fault := one.fault())]:
        sys.exit("\n".join(faults))
    if arguments.check:
        return
    if os.geteuid() != 0:
        sys.exit("run this as root")

    os.environ |= {"CARGO_TARGET_DIR": str(COPY / "target"), "CARGO_INCREMENTAL": "1", "CARGO_PROFILE_DEV_DEBUG": "0"}
    tools = os.environ.setdefault("PINFOLD_TEST_TOOLS", "/opt/pinfold-test-tools")
    subprocess.run([WORKSPACE / "scripts/install-test-tools", tools], check=True)
    refresh_copy()
    # Putting one crate back costs nothing if the next removal is in it too.
    unguarded = count_unguarded(sorted(chosen, key=lambda one: one.file))
    print(f"{len(chosen) - unguarded} of {len(chosen)} are guarded. What the tests said is in {COPY / 'tests.log'}")
    sys.exit(1 if unguarded else 0)


if __name__ == "__main__":
    main()
