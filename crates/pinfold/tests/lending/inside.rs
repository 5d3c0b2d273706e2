//! What the command holds, and what that is worth.

use crate::lab::{ENCODED, Lab};
use crate::support::{SECRET, binary, on_each_backend};

#[test]
fn a_search_of_all_that_the_command_can_read_finds_no_secret() {
    on_each_backend(|backend| {
        let mut lab = Lab::new();
        let world = lab.world.use_backend(backend).set("KEY", SECRET).set("COPY", format!("a {SECRET} b"));
        world.write("~/.npmrc", format!("fund=false\n//{}/:_authToken={SECRET}\n", lab.lent));
        // In a file, and backwards, so that the search does not find itself.
        let sought =
            [SECRET, ENCODED, "PRIVATE KEY"].map(|text| String::from_iter(text.chars().rev()) + "\n");
        world.write("backwards", sought.concat());
        let search = format!(
            "curl $lent > /dev/null; env > variables; cat /proc/[0-9]*/environ /proc/$PPID/cmdline > processes 2> /dev/null
             rev backwards | grep -RlsF -D skip -f - . {} ~ $CURL_HOME $TMPDIR /dev/shm; true",
            world.root.display()
        );
        let flags = ["--credential", &format!("{}=KEY", lab.other), "-e", "KEY", "-e", "COPY"];
        lab.run(&flags, &search).carries(&[true]).prints("");
        assert!(lab.world.read("variables").contains("COPY=a pinfold-"));

        let control = lab.world.inside_with(&["-r", "~/.netrc", "-e", "KEY"], &lab.script(&search));
        control.tells(&[".netrc", "variables"]);
        lab.world.outside(&format!("! grep -rF -e {SECRET} -e {ENCODED} ~/.local/state/pinfold")).succeeds();
    });
}

#[test]
fn a_placeholder_is_worthless_to_another_run_and_to_a_program_outside() {
    on_each_backend(|backend| {
        let mut lab = Lab::new();
        lab.world.use_backend(backend);
        let mut first = lab.world.session(&["--credential", &lab.lent]);
        let (_, printed) = first.ask("echo $PINFOLD_PLACEHOLDER ${https_proxy#*@}");
        let (placeholder, proxy) = printed.trim().split_once(' ').unwrap();
        let stolen = format!("curl -u me:{placeholder} $lent");
        lab.run(&[], &format!("{stolen}; curl $lent")).carries(&[false, true]).succeeds();
        let outside =
            lab.watch(|| lab.world.outside(&lab.script(&format!("{stolen} --insecure --proxy {proxy}"))));
        outside.carries(&[]).says("407");
        // The second run has left the first one's files alone.
        let going_on = lab.watch(|| {
            assert!(first.ask(&lab.script("curl $lent")).0);
            first.end()
        });
        going_on.carries(&[true]).succeeds();
        lab.watch(|| lab.world.inside(&lab.script(&format!("{stolen}; cat ~/.netrc"))))
            .carries(&[false])
            .never_shows("placeholder");
    });
}

#[test]
fn a_run_inside_keeps_its_network() {
    let lab = Lab::new();
    let script = format!(
        "{} run -e PINFOLD_PLACEHOLDER -- curl -sS -u me:$PINFOLD_PLACEHOLDER $lent $other",
        binary().display()
    );
    lab.run(&[], &script).carries(&[true, false]).prints("hello\nhello");
}

#[test]
fn a_helper_has_no_terminal_to_prompt_on() {
    let world = crate::support::World::new();
    world.write("~/.gitconfig", "[credential]\nhelper = \"!echo Your password > /dev/tty; true\"\n");
    let on_terminal = |line: &str| world.outside(&format!("script -qc '{line}' /dev/null"));
    on_terminal("echo url=https://forge.test | GIT_TERMINAL_PROMPT=0 git credential fill")
        .tells(&["Your password"]);
    let run = format!("{} run --credential forge.test true", binary().display());
    on_terminal(&run).tells(&["found no login"]).never_shows("Your password");
}

#[test]
fn git_stores_neither_the_placeholder_nor_the_proxys_password() {
    let lab = Lab::new();
    lab.world.write("~/.gitconfig", "[credential]\nhelper = store\n");
    let seen = lab.run(&[], "git ls-remote $lent; git ls-remote $other; test ! -e ~/.git-credentials");
    assert!(seen.outcome.succeeds().stdout.is_empty() && seen.requests.len() >= 2, "{seen:#?}");
}
