//! What `--trace` costs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::fixture::Fixture;
use crate::timing::{compare, from_scratch};
use crate::{BUILD, memory};

const C_FILES: usize = 40;
/// It stops only at the calls that `--trace` looks at, as a person who wanted speed would have it.
const CHOOSY_STRACE: [&str; 7] =
    ["strace", "-f", "-o", "/dev/null", "--seccomp-bpf", "-e", "trace=%file,connect,bind"];

pub fn measure(fixture: &Fixture) {
    // Small files with many headers make for far more calls in a second than rustc does.
    let headers = ["stdio", "stdlib", "string", "unistd", "pthread", "sys/socket", "netdb", "math"];
    let includes: String = headers.iter().map(|name| format!("#include <{name}.h>\n")).collect();
    for number in 0..C_FILES {
        let text = format!("{includes}int f{number}(void) {{ return puts(\"{number}\"); }}\n");
        fs::write(fixture.project.join(format!("{number}.c")), text).unwrap();
    }
    let rules =
        "all: $(patsubst %.c,out/%.o,$(wildcard *.c))\nout/%.o: %.c\n\tmkdir -p out && cc -O2 -c $< -o $@\n";
    fs::write(fixture.project.join("Makefile"), rules).unwrap();

    let builds = [
        ("cargo build", &BUILD[..], &fixture.sources, "target", 4),
        ("make", &["make", "-j2"], &fixture.project, "out", 12),
    ];
    for (name, words, folder, made, pairs) in builds {
        for (over, mut baseline) in [
            ("unconfined", fixture.command(words)),
            ("strace -f", fixture.command(&[&CHOOSY_STRACE[..4], words].concat())),
            ("strace -f --seccomp-bpf", fixture.command(&[&CHOOSY_STRACE, words].concat())),
        ] {
            let contenders = [&mut fixture.pinfold_with(&["--trace"], words), &mut baseline];
            compare(&format!("traced {name}, over {over}"), pairs, contenders, from_scratch(folder, made));
        }
    }

    fs::create_dir(fixture.home.join("code/beside")).unwrap();
    for count in [1000, 1_000_000] {
        let script = format!(
            "i=0; while [ $((i += 1)) -le {count} ]; do true > ../beside/$i; done; echo; read line; true"
        );
        let mut command = fixture.pinfold_with(&["--trace"], &["sh", "-c", &script]);
        let mut run = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        println!("peak memory after {count} refusals: {:.1} MB", memory::bytes_of(&run, "VmHWM:") / 1e6);
        assert!(run.wait().unwrap().success());
    }
}
