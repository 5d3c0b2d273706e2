//! Toolchains and programs under home run, and bring no token along.

use crate::support::{SECRET, World};

#[test]
fn a_program_on_path_runs_without_opening_what_lies_around_it() {
    let mut world = World::new();
    world.script("~/tools/bin/hello", "echo hello");
    world.script("~/src/thing/build/thing", "echo thing");
    world.link("~/tools/bin/thing", "../../src/thing/build/thing");
    let secrets =
        ["tools/bin/notes", "tools/bin/.env", "tools/bin/sub/key", "tools/key", "src/thing/build/key"];
    for secret in secrets {
        world.write(format!("~/{secret}"), SECRET);
    }
    world.link("~/tools/bin/pointer", "../key");
    world.prepend_to_path("~/tools/bin");
    world.inside("hello && thing").prints("hello\nthing").is_quiet();
    for secret in secrets.iter().chain(&["tools/bin/pointer"]) {
        world.outside(&format!("cat ~/{secret}")).prints(SECRET);
        world.inside(&format!("cat ~/{secret}")).is_denied();
    }
}

#[test]
fn home_itself_on_path_opens_only_its_programs() {
    let mut world = World::new();
    world.script("~/hello", "echo hello");
    world.write("~/.netrc", SECRET);
    let (home, above) = (world.home.clone(), world.root.clone());
    world.prepend_to_path("~").set("NVM_DIR", home).set("JAVA_HOME", above);
    world.inside("hello").prints("hello");
    world.inside("cat ~/.netrc").is_denied();
}

#[test]
fn each_version_managers_tools_run_and_the_real_copies_cannot_change() {
    let folders = [
        ".rustup/toolchains/stable/bin",
        ".nvm/versions/node/v1/bin",
        ".local/share/fnm/node-versions/v1/installation/bin",
        ".volta/bin",
        ".pyenv/shims",
        ".local/share/mise/installs/go/1/bin",
        ".asdf/shims",
        ".local/share/pipx/venvs/a/bin",
        ".local/share/uv/tools/a/bin",
        "miniconda3/bin",
        ".sdkman/candidates/java/1/bin",
        ".bun/bin",
        ".deno/bin",
        ".nix-profile/bin",
    ];
    let world = World::new();
    for folder in folders {
        world.script(format!("~/{folder}/tool"), "echo real");
    }
    let each = |action: &str| format!("for folder in {}; do {action}; done", folders.join(" "));
    let all_real = vec!["real"; folders.len()].join("\n");
    world.inside(&each("~/$folder/tool")).prints(&all_real);
    world.inside(&each("echo 'echo poisoned' >> ~/$folder/tool; touch ~/$folder/new; true")).succeeds();
    world.outside(&each("test ! -e ~/$folder/new && ~/$folder/tool")).prints(&all_real);
}

#[test]
fn a_pinned_version_can_be_fetched_privately() {
    let world = World::new();
    world.folder("~/.rustup/toolchains");
    world.inside("mkdir -p ~/.rustup/tmp/a && mv ~/.rustup/tmp/a ~/.rustup/toolchains/pinned").succeeds();
    world.inside("ls ~/.rustup/toolchains").prints("pinned");
    world.outside("ls ~/.rustup/toolchains").prints("");
}

#[test]
fn a_toolchain_follows_its_variable_and_leaves_its_token_behind() {
    for place in ["~/elsewhere", "/srv/cargo"] {
        let mut world = World::new();
        let real =
            world.folder(if place == "/srv/cargo" { world.root.join("srv/cargo") } else { place.into() });
        world.script(real.join("bin/tool"), "echo tool");
        world.write(real.join("registry/crate"), "cached");
        world.write(real.join("credentials.toml"), SECRET);
        world.bind(world.folder(world.root.join("srv")), "/srv");
        world.set("CARGO_HOME", world.path(place));
        let script = "cd $CARGO_HOME && touch registry/new .package-cache && bin/tool && cat registry/crate";
        world.inside(script).prints("tool\ncached");
        world.outside("cat $CARGO_HOME/credentials.toml").prints(SECRET);
        world.inside("cat $CARGO_HOME/credentials.toml").is_denied();
        assert!(!real.join("registry/new").exists());
    }
}

#[test]
fn a_login_inside_a_toolchains_folder_stays_unreadable() {
    let world = World::new();
    world.write("~/.nvm/versions/node/v1/etc/npmrc", format!("//r.test/:_authToken={SECRET}"));
    for file in [".condarc", "envs/a/conda-meta/state", "envs/a/pip.conf", "etc/npmrc"] {
        world.write(format!("~/miniconda3/{file}"), SECRET);
    }
    for file in [".nvm/versions/node/v1/etc/npmrc", "miniconda3/.condarc"] {
        world.inside(&format!("cat ~/{file}")).is_denied();
        world.inside_with(&["-r", &format!("~/{file}")], &format!("grep -c {SECRET} ~/{file}")).prints("1");
    }
    world.inside("mv ~/.nvm/versions/node/v1/etc ~/.nvm/etc; cat ~/.nvm/etc/npmrc").keeps_the_secret();
    world.inside("grep -rs DUMMY ~").is_denied();
}

#[test]
fn settings_carry_over_without_their_logins() {
    let world = World::new();
    let certificate = "-----BEGIN CERTIFICATE-----";
    world.write("~/certs/ca.pem", certificate);
    world.write("~/certs/both.pem", format!("{certificate}\n-----BEGIN PRIVATE KEY-----\n{SECRET}"));
    world.write(
        "~/.npmrc",
        format!("@a:registry=https://a.test/\n//a.test/:_authToken={SECRET}\ncafile=~/certs/ca.pem"),
    );
    world.write(
        "~/.config/pip/pip.conf",
        format!("[global]\nindex-url=https://u:{SECRET}@p.test/\ncert=~/certs/both.pem"),
    );
    world
        .inside("grep -h test ~/.npmrc ~/.config/pip/pip.conf")
        .prints("@a:registry=https://a.test/\nindex-url=https://p.test/");
    world.inside("cat ~/certs/ca.pem").prints(certificate);
    world.inside("grep -rs DUMMY ~").is_denied();
}

#[test]
fn a_hidden_or_missing_command_gets_the_shells_status_and_a_way_out() {
    let world = World::new();
    let hidden = world.script("~/scripts/job", "echo ran");
    let hidden = hidden.to_str().unwrap();
    world.write("plain", "not executable");
    world.pinfold(&["run", hidden]).exits(126).says(&format!("-r {hidden}"));
    world.pinfold(&["run", "-r", hidden, hidden]).prints("ran");
    world.pinfold(&["run", "./plain"]).exits(126).says("Permission denied");
    world.pinfold(&["run", "no-such-program"]).exits(127).says("not found");
    world.pinfold(&["run", ""]).exits(127);
}

#[test]
fn a_script_without_an_interpreter_line_runs_as_in_a_shell() {
    let world = World::new();
    world.outside("echo 'echo $#' > job && chmod +x job").succeeds();
    // More words than would fit on the small stack that the command starts from.
    world.pinfold(&[&["run", "./job"][..], &vec!["x"; 50_000]].concat()).prints("50000");
}

#[test]
fn many_programs_start_under_a_low_limit_on_descriptors_which_the_command_keeps() {
    let mut world = World::new();
    world.script("~/bin/0", "ulimit -n");
    world.outside("cd ~/bin; for n in $(seq 300); do cp 0 $n; done; touch notes").succeeds();
    world.set("PINFOLD", crate::support::binary()).set("PATH", "~/bin:/usr/bin:/bin");
    let script = r#"ulimit -Sn 256; "$PINFOLD" run bash -c 300"#;
    world.outside(script).prints("256");
    // The run then has a seccomp listener, whatever the kernel.
    world.rules(&[], &[], &["Bash(git push)"]);
    world.outside(script).prints("256");
}

#[test]
fn a_build_folder_named_by_a_variable_is_private_and_lasts() {
    let mut world = World::new();
    world.set("CARGO_TARGET_DIR", world.folder("~/targets"));
    world.inside("echo built > $CARGO_TARGET_DIR/out").succeeds().is_quiet();
    world.inside("cat $CARGO_TARGET_DIR/out").prints("built");
    assert!(!world.exists("~/targets/out"));
}

#[test]
fn certificates_are_readable_whether_their_variable_is_exported_or_set_by_a_flag() {
    let mut world = World::new();
    let (text, script) = ("-----BEGIN CERTIFICATE-----", "cat ~/ca.pem");
    let file = world.write("~/ca.pem", text);
    world.inside(script).is_denied();
    world.inside_with(&["-e", &format!("SSL_CERT_FILE={}", file.display())], script).prints(text);
    world.set("SSL_CERT_FILE", file).inside(script).prints(text);
    world.inside_with(&["-e", "SSL_CERT_FILE="], script).is_denied();
}
