//! Links the binary so that it starts soon, as far as this machine's linker and C library allow.
//!
//! A static binary takes a tenth off each launch, and no library that a run left on `LD_LIBRARY_PATH` is ever loaded
//! outside. The usual way, `-C target-feature=+crt-static`, cannot be set by a package for `cargo install`.

use std::path::{Path, PathBuf};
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
/// What a check or a launch calls. Laid side by side, these take a third of the page faults that they do when strewn
/// over the binary. A line that no longer names a function does nothing.
const START_UP_FUNCTIONS: &str = include_str!("start-up-functions.txt");

fn variable(name: &str) -> io::Result<String> {
    env::var(name).map_err(io::Error::other)
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let target = variable("TARGET")?;
    if !target.ends_with("linux-gnu") || target != variable("HOST")? {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR")?);
    let mut wishes = vec![
        // Some distributions package the archives apart, and there the binary is linked as usual.
        link_statically(&folder)?,
        // It makes for fewer pages to read at each start, and needs glibc 2.36.
        vec!["-Wl,-z,pack-relative-relocs".into()],
    ];
    if variable("PROFILE")? == "release" {
        wishes.push(order_functions(&folder)?);
    }
    let mut granted = Vec::new();
    for wish in wishes {
        if links_and_runs(&folder, granted.iter().chain(&wish))? {
            granted.extend(wish);
        }
    }
    granted.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

fn link_statically(folder: &Path) -> io::Result<Vec<String>> {
    for (name, archives) in STAND_INS {
        fs::write(folder.join(format!("lib{name}.so")), format!("GROUP({archives})"))?;
    }
    Ok(vec!["-static-pie".into(), format!("-L{}", folder.display())])
}

fn order_functions(folder: &Path) -> io::Result<Vec<String>> {
    let names = START_UP_FUNCTIONS.lines().filter(|line| !line.starts_with('#'));
    let sections: String = names.map(|name| format!("*(.text.{name} .text.unlikely.{name})\n")).collect();
    let script = folder.join("order.ld");
    fs::write(&script, format!("SECTIONS {{ .text.start_up : {{\n{sections}}} }} INSERT BEFORE .text;"))?;
    Ok(vec![format!("-T{}", script.display())])
}

fn links_and_runs<'a>(folder: &Path, arguments: impl Iterator<Item = &'a String>) -> io::Result<bool> {
    fs::write(folder.join("trial.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC")?);
    rustc.current_dir(folder).arg("trial.rs");
    // The user may have chosen a linker, and mold reads no such script.
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS")?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.output()?.status.success()
        && Command::new(folder.join("trial")).status().is_ok_and(|status| status.success()))
}
