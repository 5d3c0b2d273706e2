//! `config.toml`, and `pinfold config`.

use crate::support::{SECRET, World};

#[test]
fn lists_add_up_across_the_tables_that_apply() {
    let world = World::new();
    for name in ["run", "profile", "project", "flag", "other"] {
        world.write(format!("~/{name}"), format!("{name} "));
    }
    world.link("~/link", "code/app");
    world.config(
        "[run]\nread = ['~/run']\nenv = ['A=run']\n[profile.sh]\nread = ['~/profile']\n[profile.other]\nread = ['~/other']\n\
         [project.'~/link/']\nread = ['../../project']\nenv = ['A=project']\n[project.'~/code']\nread = ['~/other']\n",
    );
    let script = "cd; cat run profile project flag other 2>/dev/null; echo $A";
    world.inside_with(&["-r", "~/flag"], script).prints("run profile project flag project");
    world.inside_with(&["--profile", "other", "-e", "A=flag"], script).prints("run project other flag");
}

#[test]
fn for_a_switch_the_flag_beats_project_then_profile_then_run() {
    let world = World::new();
    let tables = [
        "[run]\nread_only = true\n",
        "[profile.sh]\nread_only = false\n",
        "[project.'~/code/app']\nread_only = true\n",
    ];
    for (count, is_writable) in [(1, false), (2, true), (3, false)] {
        world.config(tables[..count].concat());
        assert_eq!(world.inside("touch file").status.success(), is_writable, "{count}");
    }
    world.config("[project.'~/code/app']\nread_only = false\n");
    world.inside_with(&["--read-only"], "touch file").is_denied();
}

#[test]
fn a_carve_out_for_every_project_may_be_absent_in_this_one() {
    let world = World::new();
    world.config("[run]\nhide = ['.env']\n");
    world.inside("echo ran").prints("ran").is_quiet();
    world.write(".env", SECRET);
    world.inside("cat .env").is_denied();
    world.config("[project.'~/code/app']\nhide = ['.evn']\n");
    world.inside("echo ran").prints("ran").says(".evn does not exist");
}

#[test]
fn a_config_that_is_not_understood_stops_everything_and_is_never_overwritten() {
    let world = World::new();
    let cases: [(&[u8], &str); 9] = [
        (b"[run]\n\nhdie = ['a']\n", "line 3: unknown key `hdie` (did you mean `hide`?)"),
        (b"[Run]\n", "did you mean `run`"),
        (b"[run]\nhide = ['a", "line 2"),
        (b"[run]\nhide = 'a'\n", "line 2"),
        (b"[run]\nnet = 'of'\n", "line 2"),
        (b"[project.app]\n", "must start with /"),
        (b"[run]\nhide = []\nhide = []\n", "line 3"),
        (b"", "empty"),
        (b"# \xff\n", "UTF-8"),
    ];
    for (text, naming) in cases {
        let file = world.config(text);
        world.inside("echo ran").is_refused(naming).says(file.to_str().unwrap());
        world.pinfold(&["config", "set", "run.strict", "true"]).exits(2).says(naming);
        world.pinfold(&["config", "get", "run.net"]).exits(2).says(naming);
        assert_eq!(std::fs::read(file).unwrap(), text);
    }
}

#[test]
fn a_config_that_cannot_be_read_is_no_first_run() {
    let makers = [
        "mkdir -p pinfold/config.toml",
        "mkdir pinfold && mkfifo pinfold/config.toml",
        "mkdir pinfold && ln -s gone pinfold/config.toml",
        "mkdir pinfold && truncate -s 1G pinfold/config.toml",
        "ln -s gone pinfold",
        "touch pinfold",
    ];
    for make in makers {
        let world = World::new();
        world.outside(&format!("mkdir ~/.config && cd ~/.config && {make}")).succeeds();
        world.inside("echo ran").is_refused("config.toml");
    }
}

#[test]
fn a_config_as_other_systems_save_it_means_the_same() {
    let world = World::new();
    world.write(".env", SECRET);
    let text = "\u{feff}[ run ]\r\n\thide=[ \".env\" , ]  # keys\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        world.config(bytes);
        world.inside("cat .env").is_denied();
        world.pinfold(&["config", "set", "run.read_only", "true"]).succeeds();
        world.inside("cat .env || touch new").is_denied();
    }
}

#[test]
fn set_keeps_comments_mode_and_links_and_get_reads_it_back() {
    let world = World::new();
    let real = world.write("~/dotfiles/config.toml", "# top\n[run]\nstrict = true # why\n");
    let link = world.link("~/.config/pinfold/config.toml", &real);
    world.outside("chmod 640 ~/dotfiles/config.toml").succeeds();
    world.pinfold(&["config", "path"]).prints(link.to_str().unwrap());
    world.pinfold(&["config", "get", "plan_mode"]).prints("false");
    world.pinfold(&["config", "get", "run.read"]).exits(1).is_quiet();
    for (key, value, read_back) in [
        ("run.strict", "false", "false"),
        ("plan_mode", "true", "true"),
        ("run.net", "open", "open"),
        ("run.env", "A=1", r#"["A=1"]"#),
        (r#"project."/a.b".hide"#, r#"["x", "y"]"#, r#"["x", "y"]"#),
    ] {
        world.pinfold(&["config", "set", key, value]).succeeds().is_quiet();
        world.pinfold(&["config", "get", key]).prints(read_back);
    }
    assert!(link.is_symlink() && world.read(&real).contains("# top\n[run]\nstrict = false # why\n"));
    world.outside("stat -c %a ~/dotfiles/config.toml").prints("640");
}

#[test]
fn set_refuses_what_would_not_load() {
    let world = World::new();
    for (key, value, naming) in [
        ("run.raed", "x", "did you mean `read`"),
        ("run.strict", "yes", "boolean"),
        ("run.acknowledge", "gti", "did you mean `git`"),
        ("run.read", "['a'", "nothing was changed"),
        ("run", "1", "table"),
        ("run.strict.deeper", "true", "nothing was changed"),
        ("a b", "1", "no key"),
    ] {
        world.pinfold(&["config", "set", key, value]).exits(2).says(naming);
    }
    world.pinfold(&["config", "get", "run.raed"]).exits(2).says("did you mean `read`");
    assert!(!world.exists("~/.config/pinfold/config.toml"));
}

#[test]
fn saves_at_the_same_time_lose_nothing() {
    let world = World::new();
    let set = |number| {
        world
            .pinfold_command(&["config", "set", &format!("profile.p{number}.strict"), "true"])
            .spawn()
            .unwrap()
    };
    for mut writer in (0..24).map(set).collect::<Vec<_>>() {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(world.read("~/.config/pinfold/config.toml").matches("strict = true").count(), 24);
}
