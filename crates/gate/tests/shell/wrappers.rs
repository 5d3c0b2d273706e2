use pinfold_gate::shell::{Line, Role, parse};

use crate::notation::{assert_described, assert_finds, command, commands};

/// Each line's first command has the role, and those after it are the ones beside the line.
#[track_caller]
fn assert_starts(role: Role, table: &[(&str, &str)]) {
    assert_described(table, |line: &Line| match line.commands.split_first() {
        Some((first, rest)) if first.role == role => rest.iter().map(command).collect::<Vec<_>>().join(" ; "),
        _ => format!("another role: {}", commands(line)),
    });
}

#[test]
fn wrappers_only_run_their_command() {
    let wrappers = [
        "env",
        "env -i -u X --unset=Y - Z=1",
        "/usr/bin/env --",
        "timeout 5",
        "timeout -k 5 --signal=INT -v 1m",
        "timeout --sig KILL \"$t\"",
        "nice",
        "nice -n 5",
        "nice -n5",
        "nice -5",
        "ionice -c 3",
        "nohup",
        "\\time -f %e",
        "time -v",
        "exec",
        "exec -a name",
        "command -p",
        "builtin",
        "stdbuf -oL -e 0",
        "setsid -fw",
        "eval",
        "eval --",
    ];
    for wrapper in wrappers {
        assert_starts(Role::Wrapper, &[(&format!("{wrapper} git push -u x"), "git push -u x")]);
    }
}

#[test]
fn programs_run_their_command_beside_their_own_effect() {
    let programs = [
        "sudo",
        "sudo -Eu root X=1",
        "sudo X=1 -u root",
        "sudo --user root --",
        "doas -u root",
        "runuser -u root --",
        "flock -w 5 lock",
        "chroot --userspec a:b /srv",
        "watch -n 1",
        "watch -x",
        "busybox",
        "taskset -c 0",
        "unshare -rn",
        "strace -f -o log",
        "pinfold run",
        "pinfold run -w /srv --read-only --read a --profile=p --",
        "git bisect run",
        "\\time -o log",
        "./env",
        "ENV",
    ];
    for program in programs {
        assert_starts(Role::Program, &[(&format!("{program} git push -u x"), "git push -u x")]);
    }
}

#[test]
fn runners_imply_their_command() {
    let runners = [
        "npx",
        "npx -y -p pkg",
        "npm exec --",
        "pnpm --filter web exec",
        "yarn dlx",
        "bunx",
        "uv run --with x",
        "uvx",
        "uv tool run",
        "poetry run",
        "pipx run",
        "conda run -n base",
        "bundle exec",
        "rustup run stable",
        "python3 -m",
        "python3.12 -u -W error -m",
        "python",
        "sh",
        "bash -eu",
        "source",
        ".",
    ];
    for runner in runners {
        assert_starts(Role::Program, &[(&format!("{runner} tool -c x"), "(tool -c x)")]);
    }
    assert_starts(Role::Program, &[("npx jest@29 a", "(jest a)"), ("npx -c 'a; b'", "(a) ; (b)")]);
}

#[test]
fn some_options_make_a_wrapper_run_nothing() {
    let lines = [
        "command -v git",
        "env",
        "timeout --help git",
        "sudo -l git push",
        "bash -n -c 'git push'",
        "bash --version",
        "pinfold run --dry-run git push",
        "pinfold check -- git push",
        "npm install git",
        "python -c 'git push' -m a",
        "trap -p EXIT",
        "find . -name -exec",
    ];
    assert_starts(Role::Program, &lines.map(|line| (line, "")));
}

#[test]
fn env_splits_its_string() {
    assert_starts(
        Role::Wrapper,
        &[
            ("env -S 'a \"b c\"' d", "[env a 'b c' d] ; a 'b c' d"),
            ("env -vS'x=1 a'", "[x:=1 env x=1 a] ; a"),
            (r"env -S 'git\_push'", "??"),
        ],
    );
}

#[test]
fn shells_run_their_code() {
    assert_starts(
        Role::Wrapper,
        &[
            ("sh -c 'a; b' name c", "a ; b"),
            ("/bin/bash --norc -euo pipefail -lc a", "a"),
            ("bash -c -x -- a", "a"),
            ("zsh -c 'sh -c \"a b\"'", "[sh -c 'a b'] ; a b"),
            ("bash <<'E'\na $x\nE", "a $$x"),
            ("bash -s b <<< a", "a"),
            (r"bash <<< 'a\'", "a"),
            ("sh /dev/stdin <<E\na\nE", "a"),
            ("eval 'a;' b", "a ; b"),
            ("trap 'a; b' EXIT", "a ; b"),
            ("trap - EXIT", ""),
            ("alias x='git push'", "git push ??"),
        ],
    );
    assert_starts(
        Role::Program,
        &[
            ("su root -c 'a; b'", "a ; b"),
            ("su - root <<< a", "a"),
            ("sudo -i <<< a", "a"),
            ("flock lock -c 'a; b'", "a ; b"),
            ("watch 'a | b'", "a ; b"),
            ("script -qc a log", "a"),
            ("source /dev/stdin <<< a", "a"),
        ],
    );
}

#[test]
fn a_shell_runs_what_is_printed_to_it() {
    assert_finds(&[
        ("echo git push | sh", "echo git push ; [sh] ; git push"),
        (r"echo -e 'a\nb' | sh", r"echo -e a\nb ; [sh] ; a ; b"),
        (r"printf '%s\n' a b | bash", r"printf %s\n a b ; [bash] ; a ; b"),
        ("cat <<E | sh\na\nE", "cat ; [sh] ; a"),
        ("/bin/cat <<E | sh\na\nE", "/bin/cat ; [sh] ; a"),
        ("echo a | cat | sudo sh", "echo a ; cat ; sudo sh ; [sh] ; a"),
    ]);
}

#[test]
fn sh_is_read_as_dash_too() {
    assert_starts(
        Role::Wrapper,
        &[("sh -c '((a))'", "(a)"), ("bash -c '((a))'", ""), ("sh -c 'a {b,c}'", "a b c ; (a {b,c})")],
    );
}

#[test]
fn code_that_is_known_only_at_run_time_is_an_unknown_command() {
    let lines = [
        "eval \"$x\"",
        "eval a $(b)",
        "sh -c \"$x\"",
        "sh -c \"a '$x'\"",
        "sh",
        "sh < f",
        "a | sh",
        "echo $x | sh",
        "echo a | tr a b | sh",
        "echo() { a; }; echo b | sh",
        "echo ab | { read -n 1; sh; }",
        "sh <<E\na $x\nE",
        "sh <(a)",
        "source <(a)",
        "trap \"$x\" EXIT",
        "timeout $x a",
        "a | xargs sh -c",
        "a | xargs -I{} sh -c 'b {}'",
        "a | xargs env",
        "find -exec sh -c 'a {}' ';'",
        "git -c alias.p=\"$x\" p",
        "a | parallel",
        "sudo -s",
        "find . -exec a \"$x\" -exec b ';'",
        "timeout \"$x\" 5 a",
        "find . \"$x\" a ';'",
    ];
    for text in lines {
        let line = parse(text);
        assert!(line.commands.iter().map(command).any(|it| it == "??"), "{text:?}: {}", commands(&line));
    }
}

#[test]
fn what_is_known_of_such_code_still_counts() {
    assert_starts(
        Role::Wrapper,
        &[("sh -c \"cd $x && git push\"", "cd $$x ; git push ; ??"), ("eval \"a; $x=(1)\"", "a ; $$x= ; ??")],
    );
}

#[test]
fn input_and_found_files_are_unknown_words() {
    assert_starts(
        Role::Wrapper,
        &[("xargs -0r -n 1 -P4 a -b", "a -b ??"), ("xargs -I @ a x@ b", "a x? b"), ("xargs -i a {}", "a ?")],
    );
    assert_starts(
        Role::Program,
        &[
            (r"find . -exec a {} \; -o -ok b + \; -exec c {} +", "a ? ; b + ; c ??"),
            ("find \"$x\" -name '*.rs' -exec a ';'", "a"),
            ("fd -e rs -x a {.}.o", "a ?.o"),
            ("fd -HX a", "a ??"),
            ("parallel -j 4 a {} b ::: 1 2", "a ?? b"),
            ("parallel ::: a 'b c'", "a ; b c"),
        ],
    );
}

#[test]
fn git_runs_what_its_command_line_names() {
    assert_starts(
        Role::Program,
        &[
            ("git -C x -c alias.p=push p y", "(git -C x push y)"),
            ("git -c alias.P='!a; b' p 'c d'", "a ; b 'c d'"),
            ("git -c alias.p=p p", "(git p)"),
            ("git -c alias.p=push status", ""),
            ("git -c core.pager='a b' log", "(a b)"),
            ("git -C . -c core.gitProxy=a -c trailer.x.cmd=b -c hook.x.y.command=c log", "(a) ; (b) ; (c)"),
            ("git -c core.hooksPath=a -c user.name=b -c x=c log", ""),
            ("git rebase main -x 'a; b' --exec=c", "a ; b ; c"),
            ("git submodule --quiet foreach --recursive 'a; b'", "(cd ?) ; a ; b"),
            ("/usr/lib/git-core/git-push x", "(git push x)"),
            ("GIT_EDITOR='a b' git commit", "(a b)"),
        ],
    );
}

#[test]
fn a_mention_is_no_command() {
    let lines = [
        "echo git push",
        "echo 'a; git push' \"\\$(git push)\"",
        "git commit -m 'sh -c \"git push\"'",
        "grep -rn 'x[`git push`]' .",
        "cat > f <<'E'\n$(git push)\nE",
        "cat <<E\ngit push\nE",
        "a # ; git push",
        "x='git push'",
        "x='$(git push)'",
        "x=(git push)",
        "which sudo git",
        "git log -x 'git push'",
        "man xargs git",
    ];
    assert_starts(Role::Program, &lines.map(|line| (line, "")));
}
