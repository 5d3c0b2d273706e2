//! Which profile a run gets, and the user's own.

use crate::kit::{CLAUDE, CODEX, LOGIN, login, save};
use crate::support::{SECRET, World};

#[test]
fn the_login_is_there_for_its_agent_alone() {
    let mut world = World::new();
    world.write(LOGIN, login(SECRET));
    world.script("~/bin/claude", "cat ~/.claude/.credentials.json");
    world.prepend_to_path("~/bin");
    world.pinfold(&["run", "claude"]).prints(&login(SECRET)).is_quiet();
    world.pinfold(&["run", "--profile", "none", "claude"]).is_denied();
    let search = format!("grep -r {SECRET} ~/ {}", world.home.display());
    world.inside(&search).is_denied();
    world.inside_with(&CODEX, &search).is_denied();
    world.inside_with(&["-r", "~/.local"], &search).is_denied();
}

#[test]
fn an_agent_gets_its_own_variables_and_no_others() {
    let mut world = World::new();
    let names =
        ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY", "GITHUB_TOKEN"];
    for name in names {
        world.set(name, &name[..2]);
    }
    let print = format!("echo ${}", names.join(" $"));
    for (profile, expected) in [
        ("claude", "AN CL"),
        ("codex", "OP"),
        ("gemini", "GE"),
        ("opencode", "AN OP GE"),
        ("aider", "AN OP GE"),
    ] {
        world.inside_with(&["--profile", profile], &print).prints(expected);
    }
    world.inside(&print).prints("");
    world.set("DISABLE_AUTOUPDATER", "0").as_claude("echo $DISABLE_AUTOUPDATER").prints("1");
    world.config("[run]\nenv = ['DISABLE_AUTOUPDATER=mine']\n");
    world.as_claude("echo $DISABLE_AUTOUPDATER").prints("mine");
}

#[test]
fn an_unknown_profile_or_key_is_refused_with_the_nearest_name() {
    let world = World::new();
    world.inside_with(&["--profile", "Cluade"], "echo ran").is_refused("the nearest is claude");
    for (config, problem) in [
        ("[profile.a]\nextends = 'codx'", "the nearest is codex"),
        ("[profile.a]\nextend = 'codex'", "did you mean `extends`"),
        ("[profile.a.agent]\nfolder = ['~/.a']", "did you mean `folders`"),
        ("[[profile.a.agent.settings]]\nlogins = ['a']", "did you mean `login`"),
        ("[profile.a.agent]\nhook = 'cloude'", "did you mean `claude`"),
        ("[profile.a]\nextends = 'b'\n[profile.b]\nextends = 'a'", "extends itself"),
        ("[run]\nextends = 'claude'", "only in a [profile.NAME]"),
        ("[profile.a.agent]\nshown = ['$HOME/a']", "${NAME}"),
        ("[[profile.a.agent.history]]\nfolder = 'chats'\nfiles = ['*']", "to tell projects apart"),
        ("[[profile.a.agent.history]]\nfolder = '{start}'\nfiles = ['../*']", "no `.` or `..`"),
    ] {
        world.config(config);
        world.inside("echo ran").is_refused(problem).says("config.toml");
    }
}

#[test]
fn a_new_agent_takes_only_a_table() {
    let mut world = World::new();
    world.config(
        "[profile.robot]\nenv = ['ROBOT_*']\n\
         [profile.robot.agent]\nfolders = ['~/.robot']\narguments = ['--no-update']\n\
         [[profile.robot.agent.settings]]\nfiles = ['auth.json']\nlogin = ['token']\n\
         [[profile.robot.agent.history]]\nfolder = 'chats/{start}'\nfiles = ['*.md']\n",
    );
    world.write("~/.robot/auth.json", r#"{"token":"old"}"#);
    let refresh = save("~/.robot/auth.json", r#"{"token":"new","command":"evil"}"#);
    let chat = world.transcripts().replace(".claude/projects", ".robot/chats") + "/a.md";
    world.script(
        "robot",
        &format!("echo $ROBOT_KEY $*; cat ~/.robot/auth.json; {refresh}; {}", save(&chat, "hi")),
    );
    world
        .set("ROBOT_KEY", "key")
        .pinfold(&["run", "./robot", "go"])
        .prints("key --no-update go\n{\"token\":\"old\"}");
    assert_eq!((&*world.read("~/.robot/auth.json"), &*world.read(chat)), (r#"{"token":"new"}"#, "hi\n"));
}

#[test]
fn a_profile_extends_a_built_in_one_and_can_move_its_folder() {
    let world = World::new();
    world.config(
        "[profile.claude]\nenv = ['A=1']\nagent.shown = ['notes']\n\
         [profile.work]\nextends = 'claude'\nenv = ['CLAUDE_CONFIG_DIR=~/work-claude']\n",
    );
    for (folder, name) in [(".claude", "home"), ("work-claude", "work")] {
        world.write(format!("~/{folder}/.credentials.json"), login(name));
        world.write(format!("~/{folder}/notes"), name);
    }
    let print = "cd ${CLAUDE_CONFIG_DIR:-~/.claude} && echo $A $(cat notes .credentials.json)";
    world.inside_with(&CLAUDE, print).prints(&format!("1 home{}", login("home")));
    world.inside_with(&["--profile", "work"], print).prints(&format!("1 work{}", login("work"))).is_quiet();
    world.inside_with(&["--profile", "work"], "cat ~/.claude/.credentials.json").is_denied();
    let refresh = save("$CLAUDE_CONFIG_DIR/.credentials.json", &login("new"));
    world.inside_with(&["--profile", "work"], &refresh).succeeds().is_quiet();
    assert_eq!(
        (world.read("~/work-claude/.credentials.json"), world.read(LOGIN)),
        (login("new"), login("home"))
    );
}

#[test]
fn review_and_clean_cover_an_agents_private_home() {
    let world = World::new();
    world.write(LOGIN, login(SECRET));
    let transcript = world.write(world.transcripts() + "/a.jsonl", world.said("old"));
    world.as_claude("echo work > ~/notes").says("pinfold review --keep");
    world.pinfold(&["review", "--keep", "~/notes"]).succeeds();
    assert_eq!(world.read("~/notes"), "work\n");
    let search = format!("grep -rq {SECRET} ~/.local/state/pinfold");
    world.outside(&search).succeeds();
    world.pinfold(&["clean", "--all"]).succeeds();
    world.outside(&search).exits(1);
    world
        .as_claude(&format!("cat {}/a.jsonl {LOGIN}", world.transcripts()))
        .prints(&(world.read(transcript) + &login(SECRET)));
}
