"""Publishes the package `greet` for cargo, npm, pip and go, in the folder given."""

import hashlib
import io
import json
import pathlib
import sys
import tarfile
import zipfile

site = pathlib.Path(sys.argv[1])


def publish(path, content):
    (site / path).parent.mkdir(parents=True, exist_ok=True)
    (site / path).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def as_tar(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def as_zip(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


wheel = {
    "greet.py": "# hello\n",
    "greet-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0.0\n",
    "greet-1.0.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
}
wheel["greet-1.0.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in [*wheel, "greet-1.0.0.dist-info/RECORD"])
publish("python/greet-1.0.0-py3-none-any.whl", as_zip(wheel))
publish("python/greet/index.html", b'<!DOCTYPE html><a href="../greet-1.0.0-py3-none-any.whl">greet</a>')

module = "module example.test/greet\n"
source = {"example.test/greet@v1.0.0/go.mod": module, "example.test/greet@v1.0.0/greet.go": "package greet // hello\n"}
publish("go/example.test/greet/@v/v1.0.0.zip", as_zip(source))
publish("go/example.test/greet/@v/v1.0.0.mod", module.encode())
publish("go/example.test/greet/@v/v1.0.0.info", {"Version": "v1.0.0"})

manifest = {"name": "greet", "version": "1.0.0"}
tarball = as_tar({"package/package.json": json.dumps(manifest), "package/index.js": "// hello\n"})
cargo_manifest = "[package]\nname = 'greet'\nversion = '1.0.0'\n"
crate = as_tar({"greet-1.0.0/Cargo.toml": cargo_manifest, "greet-1.0.0/src/lib.rs": "// hello\n"})
publish("greet.crate", crate)

# These two indexes name their own host.
for host in sys.argv[2:]:
    publish(f"{host}/npm/greet.tgz", tarball)
    dist = {"tarball": f"https://{host}/{host}/npm/greet.tgz", "shasum": hashlib.sha1(tarball).hexdigest()}
    release = {**manifest, "dist": dist}
    publish(f"{host}/npm/greet", {"name": "greet", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}})
    release = {"name": "greet", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    publish(f"{host}/cargo/gr/ee/greet", release)
    publish(f"{host}/cargo/config.json", {"dl": f"https://{host}/{{crate}}.crate"})
