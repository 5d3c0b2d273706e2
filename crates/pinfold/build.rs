//! Links the binary statically where the C library allows it.
//!
//! That takes a tenth off each launch, and no library that a run left on `LD_LIBRARY_PATH` is ever loaded
//! outside. The usual way, `-C target-feature=+crt-static`, cannot be set by a package for `cargo install`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

/// rustc asks for these as shared libraries, and finds linker scripts of that name that lead to the archives.
const STAND_INS: [(&str, &str); 7] = [
    ("c", "-l:libc.a -l:libgcc.a -l:libgcc_eh.a"),
    ("gcc_s", "-l:libgcc_eh.a"),
    ("dl", "-l:libdl.a"),
    ("m", "-l:libm.a"),
    ("pthread", "-l:libpthread.a"),
    ("rt", "-l:librt.a"),
    ("util", "-l:libutil.a"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).map_err(io::Error::other);
    let target = variable("TARGET")?;
    if !target.ends_with("linux-gnu") || target != variable("HOST")? {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR")?);
    for (name, archives) in STAND_INS {
        fs::write(folder.join(format!("lib{name}.so")), format!("GROUP({archives})"))?;
    }
    let arguments = [
        "-static-pie".to_owned(),
        format!("-L{}", folder.display()),
        "-Wl,-z,pack-relative-relocs".to_owned(),
    ];

    // The last makes for fewer pages to read at each start, and needs glibc 2.36. Some distributions package the
    // archives apart, and there the binary is linked as usual.
    fs::write(folder.join("trial.rs"), "fn main() {}")?;
    for arguments in [&arguments[..], &arguments[..2]] {
        let mut rustc = Command::new(variable("RUSTC")?);
        rustc.current_dir(&folder).arg("trial.rs");
        rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
        if rustc.output()?.status.success()
            && Command::new(folder.join("trial")).status().is_ok_and(|status| status.success())
        {
            arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
            break;
        }
    }
    Ok(())
}
