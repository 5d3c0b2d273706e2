//! State in format 1, written out here as it lies on disk. Every later version must open it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use pinfold_policy::RealPath;

use crate::support::{RULES, World, eventually};

fn state_of(world: &World) -> String {
    format!("~/.local/state/pinfold/projects/{}", RealPath::assume(&world.project).key())
}

fn identity_of(found: &Metadata) -> String {
    let born = found.created().map_or("null".into(), |born| {
        let born = born.duration_since(std::time::UNIX_EPOCH).unwrap();
        format!(r#"{{"secs_since_epoch":{},"nanos_since_epoch":{}}}"#, born.as_secs(), born.subsec_nanos())
    });
    format!(r#"{{"inode":{},"born":{born}}}"#, found.ino())
}

#[test]
fn a_private_home_and_its_index_in_format_1_open() {
    let world = World::new();
    let (state, project) = (state_of(&world), world.project.display());
    let index = format!(
        r#"{{"version":1,"data":{{"project":"{project}","placeholders":["/home/old",[47,104,111,109,101,47,255]],
            "set_aside":[{{"path":"{project}/a","moved_to":"{project}/a.set-aside-1"}}]}}}}"#
    );
    world.write(format!("{state}/index/project.json"), index);
    world.write(format!("{state}/home/.dotfile"), "kept");
    world.link(format!("{state}/home/old"), "elsewhere");
    world.write("a.set-aside-1", "aside");
    world.folder("~/.cache/pip");
    world.write(
        format!("{state}/layers/{}/upper/.cache/pip/wheel", RealPath::assume(&world.home).key()),
        " fetched",
    );
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    world.write(format!("{state}/layers/{}/boot", RealPath::assume(&world.home).key()), boot.trim());
    world.inside("test ! -L ~/old && cat ~/.dotfile ~/.cache/pip/wheel").prints("kept fetched");
    world.pinfold(&["review", "--keep", "a"]).succeeds();
    assert_eq!(world.read("a"), "aside");
}

#[test]
fn a_run_record_in_format_1_is_settled() {
    let world = World::new();
    let (home, project) = (world.home.display(), world.project.display());
    let watch = |path: &str, response: &str, before: &str| {
        format!(r#"{{"watch":{{"path":"{path}","response":{response}}},"before":{before}}}"#)
    };
    let watches = [
        watch(&format!("{project}/planted"), r#""set_aside""#, "null"),
        watch(
            &format!("{project}/saved"),
            r#""report_replaced""#,
            r#"{"inode":1,"born":{"secs_since_epoch":1,"nanos_since_epoch":2}}"#,
        ),
        watch(&format!("{project}/.git"), r#""report_repository""#, "null"),
        watch(&home.to_string(), r#""report_leftovers""#, "null"),
        watch(&project.to_string(), r#"{"report_links_into":["/tmp"]}"#, "null"),
    ];
    let record = format!(
        r#"{{"version":1,"data":{{"project":"{project}","started":[1,2],"watches":[{}]}}}}"#,
        watches.join(",")
    );
    let file = world.write("~/.local/state/pinfold/runs/1-1.json", record);
    for name in ["planted", "saved", ".git/HEAD", &format!("{}/home/report", state_of(&world))] {
        world.write(name, "x");
    }
    world.link("link", "/tmp/pinfold-test-nothing");
    let outcome = world.pinfold(&["config", "path"]);
    outcome
        .says("planted appeared")
        .says("saved was replaced")
        .says(".git appeared")
        .says("report was")
        .says("link links");
    assert!(!file.exists() && !world.exists("planted"));
}

#[test]
fn a_run_record_with_a_survey_and_notes_in_format_1_is_settled() {
    let world = World::with_repository();
    let (home, project) = (world.home.display(), world.project.display());
    world
        .outside("git init -q new && git -C new commit -q --allow-empty -m x && git add new 2>/dev/null")
        .succeeds();
    world.script("new/.git/hooks/post-commit", "true");
    world.write(".git/rebase-merge/git-rebase-todo", "exec true\n");
    let [held, released] = [".git/index.lock", ".git/HEAD.lock"].map(|name| {
        let identity = pinfold_store::Identity::of(&world.write(name, "x")).unwrap();
        let identity = serde_json::to_value(identity).unwrap();
        let (inode, born) = (&identity["inode"], &identity["born"]);
        format!(r#"{{"locked":["{project}/{name}",{{"inode":{inode},"born":{born}}}]}}"#)
    });
    let record = format!(
        r#"{{"version":1,"data":{{"project":"{project}","started":[1,2],"watches":[
            {{"watch":{{"path":"{project}","response":{{"report_hooks":["{project}/hooks"]}}}},"before":null,
              "hazards":["00"],"hooks":["{project}/hooks/gone"]}},
            {{"watch":{{"path":"{project}","response":{{"disarm":
              {{"home":"{home}","writable":["{project}"],"filtered":[],"covered":[],
                "private":["{home}/private"],"closed":["{project}/closed"]}}}}}},"before":null}}]}}}}"#
    );
    let notes = [
        record,
        format!(r#"{{"sequencer":["{project}/.git",["00"]]}}"#),
        format!(r#"{{"locking":"{project}/.git/index.lock"}}"#),
        held,
        released,
        format!(r#"{{"unlocked":"{project}/.git/HEAD.lock"}}"#),
        r#"{"locki"#.to_owned(),
    ];
    let file = world.write("~/.local/state/pinfold/runs/1-1.json", notes.join("\x1e"));
    world.pinfold(&["config", "path"]).says("hooks/gone").says("post-commit").says("git-rebase-todo");
    assert!(!file.exists() && !world.exists(".git/index.lock") && world.exists(".git/HEAD.lock"));
}

#[test]
fn a_run_record_with_a_control_file_and_a_temporary_folder_in_format_1_is_settled() {
    let world = World::new();
    let project = world.project.display();
    let watches = ["fixed", "hook", "removable", "head", "config"].map(|kind| {
        world.write(kind, "[core]\npager = x\n");
        format!(
            r#"{{"watch":{{"path":"{project}/{kind}","response":{{"restore":"{kind}"}}}},"before":null,
                "original":{{"mode":420,"bytes":[35,10]}}}}"#
        )
    });
    let record = format!(
        r#"{{"version":1,"data":{{"project":"{project}","started":[1,2],"watches":[{},
            {{"watch":{{"path":"{project}/scratch","response":"remove"}},"before":null}}]}}}}"#,
        watches.join(",")
    );
    world.write("scratch/tmp/left", "x");
    let file = world.write("~/.local/state/pinfold/runs/1-1.json", record);
    world.pinfold(&["config", "path"]).says("`core.pager`");
    assert_eq!(["fixed", "hook", "removable", "head", "config"].map(|kind| world.read(kind)), ["#\n"; 5]);
    assert!(!file.exists() && !world.exists("scratch"));
}

#[test]
fn a_run_record_with_start_up_files_in_format_1_is_settled() {
    let world = World::new();
    let project = world.project.display();
    let seen = [
        (".claude", r#""crowded""#),
        (".codex", r#""elsewhere""#),
        (".envrc", r#"{"text":"make"}"#),
        (".gemini", r#""empty""#),
        (".mcp.json", r#"{"unread":"it is large"}"#),
    ];
    let seen = seen.map(|(name, body)| {
        format!(r#"{{"path":"{project}/{name}","target":null,"executable":false,"stamp":[[1,2],4],"body":{body}}}"#)
    });
    let record = format!(
        r#"{{"version":1,"data":{{"project":"{project}","started":[1,2],"watches":[
            {{"watch":{{"path":"{project}","response":{{"report_start_up":
              {{"folders":["{project}"],"writable":["{project}"],"closed":["{project}/closed"]}}}}}},
              "before":null,"start_up":[{}]}}]}}}}"#,
        seen.join(",")
    );
    world.write(".envrc", "make");
    world.write(".mcp.json", "{");
    let file = world.write("~/.local/state/pinfold/runs/1-1.json", record);
    world.pinfold(&["config", "path"]).says_once(&["pinfold:"]).says(".mcp.json changed");
    assert!(!file.exists());
}

#[test]
fn a_run_record_with_an_exchange_in_format_1_is_settled() {
    let world = World::new();
    let (home, project) = (world.home.display(), world.project.display());
    let twin = |name: &str| format!(r#"{{"real":"{home}/{name}","names":"/{name}"}}"#);
    let (login, prompts, talks, base) = (twin(".a/login.json"), twin(".a/new"), twin(".a/talks"), twin(".a"));
    let record = format!(
        r#"{{"version":1,"data":{{"project":"{project}","agent":"mine","is_redirected":true,"started":[1,2],
            "watches":[{{"before":null,"watch":{{"path":"{home}","response":{{"exchange":{{
              "roots":["{project}"],"hidden":["{home}/.a/talks/hidden"],"protected":["{home}/.a/talks/protected"],
              "files":[{{"twin":{login},"path":"{home}/.a/login.json","rule":{{"login":["token"],"only":null,
                "except":["other"],"by_project":["projects",["{project}"]],"by_path":["trust","{home}/.a"],
                "forced":{{"update":false}}}}}}],
              "unshared":[{base}],"new_files":[{{"twin":{prompts},"path":"{home}/.a/new","pattern":"*.md"}}],
              "histories":[{{"folder":{talks},"files":["*"],"owner":"cwd","is_own":true,"marker":[".mark","mine"],
                "base":{base},"changes_with":["*.db"],"index":{{"file":"*.db","sql":"SELECT ?1"}},
                "replace":{{"long":"cut"}}}}]}}}}}}}}]}}}}"#
    );
    let private = format!("{}/profiles/mine/redirected/home/.a", state_of(&world));
    world.write(format!("{private}/login.json"), r#"{"token": "new", "other": 1}"#);
    for name in ["new/a.md", "talks/one", "talks/hidden", "talks/protected"] {
        world.write(format!("{private}/{name}"), "long.");
    }
    let file = world.write("~/.local/state/pinfold/runs/1-1.json", record);
    world.pinfold(&["config", "path"]).says("new/a.md was changed only inside").says("is saved in");
    assert!(!file.exists() && !world.read("~/.a/login.json").contains("other"));
    assert_eq!([world.read("~/.a/talks/one"), world.read("~/.a/talks/.mark")], ["cut .", "mine"]);
    assert!(!world.exists("~/.a/talks/hidden") && !world.exists("~/.a/talks/protected"));
}

#[test]
fn a_profiles_private_home_and_its_ledger_in_format_1_open() {
    let world = World::new();
    let (state, project) = (state_of(&world) + "/profiles/claude", world.project.display());
    let index =
        format!(r#"{{"version":1,"data":{{"project":"{project}","placeholders":[],"set_aside":[]}}}}"#);
    world.write(format!("{state}/index/project.json"), index);
    let real = world.write("~/.claude/settings.json", r#"{"a":1,"b":2}"#);
    let (real, key) = (real.display(), RealPath::assume("home/.claude/settings.json").key());
    world.write(format!("{state}/exchange/{key}"), r#"{"a":1,"b":1}"#);
    world.write(format!("{state}/home/.claude/settings.json"), r#"{"a":2,"b":1}"#);
    let ledger = format!(
        r#"{{"version":1,"data":{{"is_index_stale":false,"roots":["{project}"],"unshared":[["/talk","/exchange/old"]],
            "files":{{"00":{{"seen":["absent","absent"],"rule":"00"}},
            "{key}":{{"seen":[{{"at":[1,2,[3,4]]}},"unsure"],"rule":"","change":{{"keys":["a"],"digest":"00",
              "is_told":true,"file":{{"twin":{{"real":"{real}","names":"/.claude/settings.json"}},"path":"{real}"}}}}}}}},
            "histories":{{"00":{{"real":{{"":[1,2,[3,4]]}},"private":{{"":null}},"signs":{{}}}}}}}}}}"#
    );
    world.write(format!("{state}/exchange/ledger.json"), ledger);
    world.write(format!("{state}/exchange/old"), "");
    assert!(world.pinfold(&["review"]).stdout.contains("unshared   /talk"));
    world.pinfold(&["review", "--keep", "~/.claude/settings.json"]).succeeds();
    assert_eq!(world.read("~/.claude/settings.json"), r#"{"a":2,"b":2}"#);

    std::fs::remove_file(world.path(format!("{state}/exchange/ledger.json"))).unwrap();
    let unshared = r#"{"version":1,"data":[["/other-talk","/exchange/old"]]}"#;
    world.write(format!("{state}/exchange/unshared.json"), unshared);
    assert!(world.pinfold(&["review"]).stdout.contains("unshared   /other-talk"));
}

#[test]
fn a_redirected_private_home_in_format_1_opens() {
    let mut world = World::new();
    let (state, project) = (state_of(&world) + "/redirected", world.project.display().to_string());
    let index =
        format!(r#"{{"version":1,"data":{{"project":"{project}","placeholders":[],"set_aside":[]}}}}"#);
    world.write(format!("{state}/index/project.json"), index);
    world.write(format!("{state}/home/.dotfile"), "kept");
    let cache = world.folder("~/go/pkg");
    world.write(format!("{state}/folders/{}/module", RealPath::assume(cache).key()), " fetched");
    let read = "cat ~/.dotfile ~/go/pkg/module";
    world.with_own_processes().inside_with(&["--backend", "landlock"], read).prints("kept fetched");
}

#[test]
fn the_history_of_a_writable_folder_in_format_1_is_obeyed() {
    let world = World::new();
    let link = world.link("~/shared/link", "/etc");
    let file = format!("~/.local/state/pinfold/writable/{}", RealPath::assume(link.parent().unwrap()).key());
    let history = |since: u64| {
        format!(r#"{{"version":1,"data":{{"since":[{since},0],"project":"/x","vouched":false}}}}"#)
    };
    world.write(&file, history(1));
    world.inside_with(&["-r", "~/shared/link"], "echo ran").is_refused("could have planted");
    world.write(&file, history(1 << 40));
    world.inside_with(&["-r", "~/shared/link"], "echo ran").prints("ran");
    world.write(&file, "");
    world.inside_with(&["-r", "~/shared/link"], "echo ran").is_refused("writable/");
}

#[test]
fn the_history_of_a_folder_that_the_user_has_vouched_for_in_format_1_is_kept_up() {
    let world = World::new();
    let key = RealPath::assume(world.folder("~/shared")).key();
    let history = |is_written: bool| {
        let fields =
            format!(r#""since":[1,0],"project":null,"vouched":true,"written_since_vouched":{is_written}"#);
        format!(r#"{{"version":1,"data":{{{fields}}}}}"#)
    };
    let file = world.write(format!("~/.local/state/pinfold/writable/{key}"), history(false));
    world.inside_with(&["-w", "~/shared"], "true").succeeds();
    assert_eq!(world.read(file).trim_end(), history(true));
}

#[test]
fn state_from_a_newer_version_is_left_whole() {
    let world = World::new();
    let newer = r#"{"version":99,"data":"unknown"}"#;
    let record = world.write("~/.local/state/pinfold/runs/1-1.json", newer);
    world.inside("echo ran").prints("ran").says("upgrade pinfold");
    let index = world.write(format!("{}/index/project.json", state_of(&world)), newer);
    world.inside("echo ran").is_refused("upgrade pinfold");
    assert_eq!([world.read(record), world.read(index)], [newer; 2]);
}

#[test]
fn a_rule_file_with_each_form_of_rule_opens_and_is_saved_whole() {
    let world = World::new();
    let text = r#"{
        "allow": ["Bash(npm test)", "Bash(npm run:*)", "Bash(git * main)", "Bash(make $)", "Bash(CI=1 go *)", "Write"],
        "ask": ["Bash(*)", "Edit(//etc/**)", "Edit(~/notes/*.{md,txt})", "WebFetch(domain:*.a.test)", "mcp__a__b"],
        "deny": ["Read(.env)", "Read(/keys/[a-z]?)", "Bash(rm '\\*')", "run_python_code", "mcp__c", "SomeNewTool"]
    }"#;
    world.write(RULES, text);
    world.pinfold(&["rules", "deny", "mcp__c"]).succeeds();
    let [saved, sample] = [&world.read(RULES), text].map(serde_json::from_str::<serde_json::Value>);
    assert_eq!(saved.unwrap(), sample.unwrap());
}

#[test]
fn a_log_in_format_1_opens() {
    let world = World::new();
    let run = |end: &str| {
        format!(
            r#""time":1000,"run":"1000-2","project":"/app","folder":[47,255],"kind":"run","flags":["--trace"],
            "command":["make"],"profile":"claude","backend":"native",{end},"error":null,"unlogged":0"#
        )
    };
    let refusal = r#""time":1001,"run":"1000-2","project":"/app","folder":"/app","kind":"refusal","topic":"host",
        "subject":"a.test:443","reason":"why""#;
    let verdict = r#""time":1002,"run":null,"project":null,"folder":"/app","kind":"verdict","verdict":"deny",
        "agent":"codex","tool":"Bash","call":"git push","reason":"why","rule":"Bash(git push)""#;
    let login = r#""time":1003,"run":"1000-2","project":"/app","folder":"/app","kind":"login","host":"a.test",
        "method":"GET","path":"/a""#;
    let line = |fields: &str| format!("{{\"version\":1,\"data\":{{{}}}}}\n", fields.replace('\n', ""));
    let [started, ended] =
        [r#""status":null,"milliseconds":null"#, r#""status":2,"milliseconds":5"#].map(run);
    world.write("~/.local/state/pinfold/log.1.jsonl", line(&started) + &line(refusal));
    world.write("~/.local/state/pinfold/log.jsonl", line(verdict) + &line(login) + &line(&ended));
    let expected = serde_json::json!([
        { "kind": "run", "time": "1970-01-01T00:00:01.000Z", "run": "1000-2", "repository": "/app",
          "folder": "/\u{fffd}", "flags": ["--trace"], "command": ["make"], "profile": "claude", "backend": "native",
          "exit_status": 2, "milliseconds": 5, "error": null, "unlogged": 0 },
        { "kind": "refusal", "time": "1970-01-01T00:00:01.001Z", "run": "1000-2", "repository": "/app",
          "folder": "/app", "topic": "host", "subject": "a.test:443", "reason": "why" },
        { "kind": "verdict", "time": "1970-01-01T00:00:01.002Z", "run": null, "repository": null, "folder": "/app",
          "verdict": "deny", "agent": "codex", "tool": "Bash", "call": "git push", "reason": "why",
          "rule": "Bash(git push)" },
        { "kind": "credential", "time": "1970-01-01T00:00:01.003Z", "run": "1000-2", "repository": "/app",
          "folder": "/app", "host": "a.test", "method": "GET", "path": "/a" },
    ]);
    assert_eq!(world.pinfold(&["log", "--json"]).is_quiet().json(), expected);
}

#[test]
fn a_key_is_the_start_of_a_paths_sha_256_and_so_is_an_unusual_profiles_folder() {
    let world = World::new();
    world.config("[profile.'My Agent'.agent]\nfolders = ['~/.mine']\n");
    let lay_out = r#"key() { printf %s "$1" | sha256sum | cut -c -32; }
        cd ~; state=.local/state/pinfold/projects/$(key ~/code/app)/profiles/$(key 'My Agent')
        mkdir -p $state/home && echo kept > $state/home/.dotfile"#;
    world.outside(lay_out).succeeds();
    world.inside_with(&["--profile", "My Agent"], "cat ~/.dotfile").prints("kept");
}

#[test]
fn a_plain_private_folder_in_format_1_opens_and_passes_its_login_on() {
    let mut world = World::new();
    let real = world.folder(world.root.join("agent"));
    let private = format!("{}/profiles/claude/folders/{}", state_of(&world), RealPath::assume(&real).key());
    world.write(format!("{private}/note"), "kept");
    world.write(format!("{private}/login.json"), r#"{"token": "new"}"#);
    let (home, project, folder) = (world.home.display(), world.project.display(), real.display());
    let record = format!(
        r#"{{"version":1,"data":{{"project":"{project}","agent":"claude","started":[1,2],"watches":[{{"before":null,
            "watch":{{"path":"{home}","response":{{"exchange":{{"roots":["{project}"],"hidden":[],
              "protected":[],"unshared":[],"new_files":[],"histories":[],"files":[{{
              "twin":{{"real":"{folder}/login.json","ground":"{folder}","names":"/login.json"}},
              "path":"{folder}/login.json","rule":{{"login":["token"]}}}}]}}}}}}}}]}}}}"#
    );
    world.write("~/.local/state/pinfold/runs/1-1.json", record);
    world.set("CLAUDE_CONFIG_DIR", &real).pinfold(&["config", "path"]).says("is saved in");
    world.inside_with(&["--profile", "claude"], "cat $CLAUDE_CONFIG_DIR/note").prints("kept");
    assert!(world.read(real.join("login.json")).contains("new"));
}

#[test]
fn a_harmless_copy_that_an_index_in_format_1_names_gives_way_to_the_original() {
    let world = World::new();
    let found = world.write("config", "harmless").metadata().unwrap();
    let (project, identity) = (world.project.display(), identity_of(&found));
    world.write("config.set-aside-1", "original");
    let index = format!(
        r#"{{"version":1,"data":{{"project":"{project}","placeholders":[],"set_aside":[
            {{"path":"{project}/config","moved_to":"{project}/config.set-aside-1","stand_in":{identity}}}]}}}}"#
    );
    world.write(format!("{}/index/project.json", state_of(&world)), index);
    world.pinfold(&["review", "--keep", "config"]).succeeds();
    assert_eq!(world.read("config"), "original");
}

#[test]
fn a_list_of_conversations_in_format_1_is_obeyed() {
    let world = World::new();
    let name = world.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = format!(".claude/projects/{name}");
    for file in ["listed", "other"] {
        world.write(
            format!("~/{folder}/{file}.jsonl"),
            serde_json::json!({ "cwd": world.project }).to_string(),
        );
    }
    let key = RealPath::assume(format!("/home/{folder}{}/{folder}", world.home.display())).key();
    let list = r#"{"version":1,"data":{
        "listed.jsonl":{"owner":"/elsewhere","stamps":[[1,2,[3,4]],[5,6,[7,8]]]},
        "gone.jsonl":{"owner":null,"stamps":null}}}"#;
    world.write(format!("{}/profiles/claude/exchange/{key}", state_of(&world)), list);
    world.inside_with(&["--profile", "claude"], &format!("ls ~/{folder}")).prints("other.jsonl");
}

#[test]
fn the_cache_of_a_git_index_in_format_1_is_obeyed() {
    let world = World::with_repository();
    let entries = r#"seq -f "100644 $(git rev-parse :tracked)|file-%g" 1000 | tr '|' '\t' | git update-index --index-info"#;
    world.outside(entries).succeeds();
    let found = world.path(".git/index").metadata().unwrap();
    let (inode, size, changed) = (found.ino(), found.len(), [found.ctime(), found.ctime_nsec()]);
    let cache = format!(
        r#"{{"version":1,"data":{{"version_of_index":[[{inode},{size},{changed:?}],true],
            "gitlinks":["/cached"],"sparse_folders":["/sparse"]}}}}"#
    );
    world.write(
        format!("~/.local/state/pinfold/indexes/{}", RealPath::assume(world.path(".git/index")).key()),
        cache,
    );
    // An index that has only just changed is read anew.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let plant = "for name in cached other; do git init -q $name && git -C $name config core.pager x; done";
    world.inside(plant).says_once(&["core.pager"]).says("cached/.git/config");
}

#[test]
fn the_cache_of_a_settings_file_in_format_1_is_obeyed() {
    let world = World::new();
    let found = world.write("~/.claude/settings.json", format!("{{{:5000}}}", "")).metadata().unwrap();
    let script = world.script("~/tools/named", "echo ran");
    let run = || world.inside_with(&["--profile", "claude"], script.to_str().unwrap());
    // A file that has only just changed gets none.
    let folder = world.path("~/.local/state/pinfold/mentions");
    eventually("there is a cache", || run().exits(127).stdout.is_empty() && folder.exists());
    let (stamp, script) = (
        format!("[{},{},[{},{}]]", found.ino(), found.len(), found.ctime(), found.ctime_nsec()),
        script.display(),
    );
    let cache = format!(
        r#"{{"version":1,"data":[{stamp},{{"words":["{script}"],"included":[],"needed_variables":["NEEDED"],
            "own_variables":["OWN"],"base_urls":["https://a.test"]}}]}}"#
    );
    world.write(folder.read_dir().unwrap().next().unwrap().unwrap().path(), cache);
    run().prints("ran");
}

#[test]
fn the_last_good_copy_of_the_rules_repairs_them() {
    let world = World::new();
    world.write(RULES, "{");
    world.write(format!("{RULES}.last-good"), r#"{"allow": [], "ask": [], "deny": ["Bash(git push)"]}"#);
    world.pinfold(&["rules", "repair"]).succeeds();
    world.pinfold(&["rules", "list"]).prints("deny   Bash(git push)");
}

#[test]
fn a_config_with_each_key_opens_and_is_saved_whole() {
    let mut world = World::new();
    let sample = include_str!("stored-config.toml");
    let file = world.config(sample);
    world.inside_with(&["--profile", "sample"], "echo $SET $OF_PROJECT").prints("1 2");
    world.move_to("~/new").pinfold(&["allow", "-e", "MORE"]).succeeds();
    assert!(world.read(file).starts_with(sample));
}
