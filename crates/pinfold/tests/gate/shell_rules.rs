//! What a `Bash(...)` rule matches.

use serde_json::Value;

use crate::kit::{PUSH, assert_reason};
use crate::support::{RULES, World};

#[test]
fn every_model_labelled_case_holds() {
    let world = World::new();
    let cases = include_str!("../../../gate/tests/cases.jsonl").lines();
    let is_wrong = |case: &Value| {
        world.write(RULES, case["rules"].to_string());
        let answer = world.check(&[], case["command"].as_str().unwrap());
        let verdict = answer["verdict"].as_str().unwrap();
        let expected = case["expect"].as_str().unwrap().replace("allow", "safe");
        expected.strip_prefix("not-").map_or(verdict != expected, |other| verdict == other)
    };
    let wrong = cases.clone().map(|line| serde_json::from_str(line).unwrap()).filter(is_wrong);
    let wrong: Vec<_> = wrong.map(|case| format!("{} {}", case["expect"], case["command"])).collect();
    assert!(cases.count() == 172 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_deny_rule_catches_each_spelling_of_its_command_and_no_mention_of_it() {
    let world = World::new();
    for rule in [PUSH, "Bash(git push *)", "Bash(git push:*)", " bash( git   push ) ", "Bash(\"git\" 'push')"]
    {
        world.rules(&[], &[], &[rule]);
        let spellings = [
            "git push",
            "git\tpush   origin main",
            "git push\r\n",
            "/opt/git/bin/git push",
            "/usr/lib/git-core/git-push",
            "GIT push",
            "git --no-pager -C sub -c a.b=c --git-dir .git push",
            "git -c alias.up=push up",
            "git {push,origin}",
            "$'\\x67it' pu''sh",
            "make && sudo -u me env A=1 timeout 5 sh -c 'git push'",
            "git rebase -x 'git push' main",
            "git submodule foreach git push",
            "bash <<EOF\ngit push\nEOF",
            "f() { git push; }",
            "git push; echo 'never closed",
        ];
        let mentions = [
            "git pushd",
            "git stash push",
            "git log --grep push",
            "git -C push status",
            "git help push",
            "git commit -m 'git push; $(git push)'",
            "git commit -m \"$(cat <<'EOF'\nDon't (git push)\nEOF\n)\"",
            "echo git push # ; git push",
            "man git-push",
            "git commit -m \"$message\"",
        ];
        world.judges(&["--yes"], "deny", &spellings).judges(&["--yes"], "safe", &mentions);
    }
}

#[test]
fn a_deny_rule_finds_its_options_in_any_place_and_order() {
    let world = World::new();
    world.rules(
        &[],
        &[],
        &["Bash(rm -rf)", "Bash(git push --force)", "Bash(npm publish)", "Bash(git * main)"],
    );
    let denied = [
        "rm -fr x",
        "rm -r -f x",
        "rm x -vrf",
        "git push origin topic --force",
        "npm --registry http://r.test publish",
        "npm -q publish",
        "git merge --no-ff main",
    ];
    let others = ["rm -r x", "rm -- -rf", "git push origin topic", "npm run publish", "git merge mainline"];
    world.judges(&["--yes"], "deny", &denied).judges(&["--yes"], "safe", &others);
}

#[test]
fn a_deny_rule_catches_the_usual_other_ways_to_say_the_same() {
    let world = World::new();
    let cases: [(&str, &[&str], &[&str]); 7] = [
        (
            "make deploy",
            &["make ENV=prod deploy", "make build deploy"],
            &["make -C deploy", "make -j$(nproc)"],
        ),
        ("mvn deploy", &["mvn clean deploy"], &["mvn clean install"]),
        (
            "python manage.py flush",
            &["python3 manage.py flush", "python3.12 ./manage.py flush"],
            &["python3 x flush"],
        ),
        (
            "pip install",
            &["pip3 install x", "python3 -m pip install x"],
            &["pipx install x", "uv pip install x"],
        ),
        ("rm -rf", &["rm -Rf x", "rm --recursive --force x"], &["rm -R x", "pnpm rm -rf x"]),
        ("git push --force", &["git push -f", "git push -uf origin x"], &["git push --force-with-lease"]),
        (
            "prisma db push",
            &["pnpm prisma db push", "yarn prisma db push"],
            &["pnpm add prisma", "pnpm \"$script\""],
        ),
    ];
    for (rule, denied, others) in cases {
        world.rules(&[], &[], &[&format!("Bash({rule})")]);
        world.judges(&["--yes"], "deny", denied).judges(&["--yes"], "safe", others);
    }
}

#[test]
fn an_unknown_word_that_cannot_complete_a_rule_raises_no_question() {
    let world = World::new();
    world.rules(&[], &[], &[PUSH]);
    let harmless = [
        "git -C $PWD status",
        "git -C $(pwd) status",
        "\"$PYTHON\" -m pytest",
        "\"$BIN\" --help",
        "bash -n \"$f\"",
    ];
    let open = [
        "\"$GIT\" -C sub push",
        "\"$SHELL\" -c 'git push'",
        "\"$SHELL\" -c \"$line\"",
        "\"$SHELL\" < script",
        "$PYTHON -m pytest",
        "bash -n $f",
        "pwd() { echo . push; }; git -C $(pwd)",
    ];
    world.judges(&["--yes"], "safe", &harmless).judges(&["--yes"], "confirm", &open);
}

#[test]
fn plan_mode_names_the_part_that_is_not_read_only() {
    let world = World::new();
    for (line, part) in
        [("ls > out", "redirection with out"), ("GIT_PAGER=x git log", "GIT_PAGER"), ("ls; make", "`make`")]
    {
        assert_reason(&world.check(&["--plan"], line), "deny", part);
    }
}

#[test]
fn a_word_known_only_at_run_time_needs_a_yes_where_it_could_complete_a_rule() {
    let world = World::new();
    let open =
        ["git $verb", "git \"$(cat verb)\"", "git pu?h", "$program push", "eval \"$x\"", "sh -c \"$x\""];
    world.judges(&["--yes"], "safe", &open);
    for (ask, deny) in [(&[PUSH][..], &[][..]), (&[], &[PUSH])] {
        world.rules(&["Bash"], ask, deny);
        world.judges(&["--yes"], "confirm", &open).judges(&["--yes"], "confirm", &["ls | xargs git"]);
        world.judges(&["--yes"], "safe", &["git add $files", "ls \"$x\"", "git -C \"$folder\" status"]);
    }
}

#[test]
fn an_allow_rule_covers_only_what_it_spells() {
    let world = World::new();
    world.rules(
        &["Bash(npm test)", "Bash(make check $)", "Bash(scripts/*)", "Bash(git)", "Bash(A=1 go)"],
        &[],
        &[],
    );
    let covered = [
        "npm test",
        "npm test -- --bail 2>&1 | tail -5",
        "cd sub && CI=1 timeout 60 npm test > /dev/null",
        "/usr/bin/npm test",
        "make check",
        "scripts/lint --all",
        "git push",
        "A=1 go build",
    ];
    let others = [
        "npm testing",
        "npm test && npm install",
        "npm test $(touch x)",
        "npm test > log",
        "./npm test",
        "PATH=. npm test",
        "export NODE_OPTIONS=-rx; npm test",
        "make check install",
        "scripts/../../x",
        "git push --force",
        "git push $flags",
        "go build",
        "npm test $((x))",
        "npm test 'never closed",
    ];
    world.judges(&[], "safe", &covered).judges(&[], "confirm", &others);
}

#[test]
fn only_what_is_plainly_read_only_needs_no_rule() {
    let world = World::new();
    let reading = [
        "",
        "# nothing",
        "for f in a b; do wc -l \"$f\"; done",
        "find . -name '*.rs' -exec grep -l main {} +",
        "sed -n '1,20p' x | sort -u | head",
        "awk '$1 > 2 { print $1 }' x",
        "git -C sub --no-pager log --oneline -5",
        "git branch -a; git config user.name; git remote -v; git stash list",
        "[[ -f x ]] && cat < x",
        "command -v cargo",
        "echo $((1 + 2)) ${x:0:3} ${#list[@]}; [ \"$n\" -gt 1 ]; [[ 2 -gt 1 ]]",
    ];
    let changing = [
        "find . -delete",
        "find . -exec touch {} +",
        "sed 's/a/b/e' x",
        "awk 'BEGIN { system(\"x\") }'",
        "sort $flags x",
        "rg --pre ./x y",
        "git diff --output=x",
        "git -c core.pager=x log",
        "git tag v1",
        "GIT_EXTERNAL_DIFF=x git diff",
        "echo x > y",
        "{ ls; } >> y",
        "cat < /dev/tcp/127.0.0.1/1",
        "./ls",
        "sh script",
        "source script",
        "$x",
        "x=$(cat file); echo $((x))",
        "echo ${list[$(cat file)]}",
        "read x < file; [[ $x -gt 1 ]]",
        "read x < file; [ -v \"$x\" ]",
        "declare -i n; read n < file",
    ];
    world.judges(&[], "safe", &reading).judges(&[], "confirm", &changing);
    world.judges(&["--plan"], "safe", &reading).judges(&["--plan", "--yes"], "deny", &changing);
}
