//! The programs that run a command named in their arguments.

/// Options are listed as in `"-k --kill-after"`. One that is not listed takes no value.
pub struct Entry {
    pub kind: Kind,
    /// The words before the command, each with its spellings.
    pub subcommand: &'static [&'static str],
    pub valued: &'static str,
    /// They take a value only in the same word. A flag whose name starts that of a valued option is here too.
    pub optional: &'static str,
    /// With one of these, it runs nothing.
    pub inert: &'static str,
    /// Its own subcommands, where any other word is a program. Those that share no program's name are left out.
    pub own: &'static str,
    /// Their value is shell code.
    pub code: &'static str,
    /// Their value is where the command starts.
    pub folder: &'static str,
    /// Their value is a file that it writes.
    pub output: &'static str,
    /// Their value is split into more arguments.
    pub split: &'static str,
    /// Their value stands for the input in the command.
    pub placeholder: &'static str,
    /// They turn a shell on, or off for [`Rest::Code`] and [`Rest::ShellArguments`].
    pub switch: &'static str,
    /// How many words stand between the options and the command.
    pub operands: usize,
    pub takes_assignments: bool,
    pub rest: Rest,
    pub alone: Alone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Wrapper,
    /// A wrapper whose command runs in the same shell.
    Builtin,
    /// It has an effect of its own.
    Program,
    /// Its command is only implied.
    Runner,
}

/// What the remaining words are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Command,
    /// A command, whose name may carry a version.
    Package,
    /// A command, to which it adds words from its input.
    CommandAndInput,
    Code,
    CodeAndArguments,
    /// Code with placeholders, and then its inputs.
    Template,
    /// A user, and arguments for that user's shell.
    ShellArguments,
}

/// What it does without a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alone {
    Acts,
    Idles,
    StartsShell,
}

/// In a subcommand, for a name that more options can follow.
pub const ANY_WORD: &str = "*";

const WRAPPER: Entry = Entry {
    kind: Kind::Wrapper,
    subcommand: &[],
    valued: "",
    optional: "",
    inert: "",
    own: "",
    code: "",
    folder: "",
    output: "",
    split: "",
    placeholder: "",
    switch: "",
    operands: 0,
    takes_assignments: false,
    rest: Rest::Command,
    alone: Alone::Acts,
};
const BUILTIN: Entry = Entry { kind: Kind::Builtin, ..WRAPPER };
const PROGRAM: Entry = Entry { kind: Kind::Program, ..WRAPPER };
const OR_SHELL: Entry = Entry { alone: Alone::StartsShell, ..PROGRAM };
const RUNNER: Entry = Entry { kind: Kind::Runner, ..WRAPPER };
const RUN: Entry = Entry { subcommand: &["run"], ..RUNNER };
const EXEC: Entry = Entry { subcommand: &["exec"], ..RUNNER };

const PINFOLD: Entry = Entry {
    subcommand: &["run"],
    valued: "-r -w -e --read --write --hide --protect --project --env --profile --net --backend --allow-host \
        --allow-port --publish --credential --base",
    inert: "-h --dry-run",
    ..PROGRAM
};
const NPX: Entry = Entry {
    valued: "-p -w --package --workspace --prefix --registry --cache --loglevel --userconfig --node-options",
    code: "-c --call",
    rest: Rest::Package,
    ..RUNNER
};
/// `pnpm prisma`, which runs a package's program unless a script has that name.
const PACKAGE_PROGRAM: Entry = Entry {
    own: "dir env info init install link ls patch rm unlink",
    valued: "-F --filter --reporter",
    folder: "-C --dir --cwd",
    ..RUNNER
};
const UV: Entry = Entry {
    valued: "-p -w -f -i -P -C --python --with --with-editable --with-requirements --from --extra --group \
        --no-group --only-group --no-extra --package --project --env-file --index --index-url --default-index \
        --extra-index-url --find-links --cache-dir --config-file --color --resolution --prerelease --link-mode \
        --exclude-newer --upgrade-package --reinstall-package --refresh-package --python-preference",
    optional: "--upgrade --reinstall --refresh",
    folder: "--directory",
    rest: Rest::Package,
    ..RUNNER
};
const SU: Entry = Entry {
    valued: "-g -G -s -u -w --group --supp-group --shell --user --whitelist-environment",
    code: "-c --command --session-command",
    switch: "-u --user",
    rest: Rest::ShellArguments,
    ..PROGRAM
};

/// The first entry whose subcommand is there applies.
pub fn entries(program: &str) -> &'static [Entry] {
    match program {
        "env" | "genv" => &[Entry {
            valued: "-u -a -P --unset --argv0",
            folder: "-C --chdir",
            split: "-S --split-string",
            takes_assignments: true,
            ..WRAPPER
        }],
        "timeout" | "gtimeout" => &[Entry { valued: "-k -s --kill-after --signal", operands: 1, ..WRAPPER }],
        "nice" => &[Entry { valued: "-n --adjustment", ..WRAPPER }],
        "ionice" => {
            &[Entry { valued: "-c -n --class --classdata", inert: "-p -P -u --pid --pgid --uid", ..WRAPPER }]
        }
        "nohup" | "setsid" => &[WRAPPER],
        "stdbuf" => &[Entry { valued: "-i -o -e --input --output --error", ..WRAPPER }],
        "time" => &[Entry { valued: "-f --format", output: "-o --output", alone: Alone::Idles, ..WRAPPER }],
        "exec" => &[Entry { valued: "-a", alone: Alone::Idles, ..WRAPPER }],
        "command" => &[Entry { inert: "-v -V", ..BUILTIN }],
        "builtin" => &[BUILTIN],
        "xargs" | "gxargs" => &[Entry {
            valued: "-a -d -E -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars \
                --process-slot-var",
            optional: "-e -i -l --eof --replace --max-lines",
            placeholder: "-I -J",
            rest: Rest::CommandAndInput,
            ..WRAPPER
        }],

        "sudo" => &[Entry {
            valued: "-a -C -c -g -h -p -R -r -T -t -U -u --close-from --login-class --group --host --prompt \
                --chroot --role --command-timeout --type --other-user --user --auth-type",
            optional: "--login",
            inert: "-e -l -V --edit --list",
            folder: "-D --chdir",
            switch: "-i -s --login --shell",
            takes_assignments: true,
            ..PROGRAM
        }],
        "doas" => &[Entry { valued: "-a -C -u", switch: "-s", ..PROGRAM }],
        "pkexec" | "run0" => {
            &[Entry { valued: "-u -g --user --group --setenv", folder: "-D --chdir", ..OR_SHELL }]
        }
        "su" | "runuser" => &[SU],
        "script" => &[Entry {
            valued: "-B -E -I -m -O -o -T --log-io --echo --log-in --logging-format --log-out --output-limit \
                --log-timing",
            optional: "-t",
            switch: "",
            ..SU
        }],
        "sg" => &[Entry { code: "-c", operands: 1, rest: Rest::Code, ..OR_SHELL }],
        "gosu" | "su-exec" => &[Entry { operands: 1, ..PROGRAM }],
        "flock" => &[Entry {
            valued: "-w -E --wait --timeout --conflict-exit-code",
            code: "-c --command",
            operands: 1,
            ..PROGRAM
        }],
        "chroot" => &[Entry { valued: "--userspec --groups", operands: 1, ..OR_SHELL }],
        "unshare" => &[Entry {
            valued: "-R -S -G --root --setuid --setgid --map-user --map-group --map-users --map-groups \
                --propagation --setgroups --monotonic --boottime",
            folder: "-w --wd",
            ..OR_SHELL
        }],
        "nsenter" => &[Entry {
            valued: "-t -S -G -W --target --setuid --setgid",
            optional: "-m -u -i -n -p -C -U -T -r -w",
            ..OR_SHELL
        }],
        "setpriv" => &[Entry {
            valued: "--ruid --euid --rgid --egid --reuid --regid --groups --inh-caps --ambient-caps \
                --bounding-set --securebits --pdeathsig --selinux-label --apparmor-profile",
            ..PROGRAM
        }],
        "fakeroot" => &[Entry { valued: "-l -f -i -s -b --lib --faked --fd-base", ..OR_SHELL }],
        "taskset" => &[Entry { inert: "-p --pid", operands: 1, ..PROGRAM }],
        "chrt" => &[Entry {
            valued: "-T -P -D --sched-runtime --sched-period --sched-deadline",
            inert: "-p -m --pid --max",
            operands: 1,
            ..PROGRAM
        }],
        "systemd-run" => &[Entry {
            valued: "-u -p -E -H -M --unit --property --setenv --host --machine --description --slice --uid --gid \
                --nice --service-type --on-active --on-calendar",
            folder: "--working-directory",
            switch: "-S --shell",
            ..PROGRAM
        }],
        "watch" => &[Entry {
            valued: "-n -q --interval --equexit",
            optional: "-d",
            switch: "-x --exec",
            rest: Rest::Code,
            ..PROGRAM
        }],
        "parallel" => &[Entry {
            valued: "-a -C -d -E -j -L -n -N -P -S -s --arg-file --colsep --delimiter --jobs --max-args \
                --max-procs --sshlogin --joblog --results --halt --timeout --delay --retries --tagstring --env \
                --workdir --tmpdir --load --block --memfree --header",
            optional: "--tag",
            placeholder: "-I",
            rest: Rest::Template,
            ..OR_SHELL
        }],
        "strace" => &[Entry {
            valued: "-a -b -e -E -I -o -O -p -P -s -S -u -U -X --trace --output --attach --env --user --signal \
                --status --string-limit --trace-path",
            ..PROGRAM
        }],
        "ltrace" => {
            &[Entry { valued: "-a -A -D -e -F -l -n -o -p -s -u -w -x --output --library", ..PROGRAM }]
        }
        "perf" => &[Entry {
            subcommand: &["stat record trace"],
            valued: "-e -o -p -t -r -F -c -C -x -I -G --event --output --pid --repeat --freq --call-graph",
            ..PROGRAM
        }],
        "xvfb-run" => &[Entry {
            valued: "-e -f -n -p -s -w --error-file --auth-file --server-num --server-args --wait",
            ..PROGRAM
        }],
        "sshpass" => &[Entry { valued: "-f -d -p -P", ..PROGRAM }],
        "busybox" | "toybox" | "valgrind" | "prlimit" | "unbuffer" | "chronic" | "eatmydata" | "ccache"
        | "sccache" | "noglob" | "nocorrect" | "dbus-run-session" | "torsocks" => &[PROGRAM],
        "pinfold" => &[PINFOLD, Entry { subcommand: &["task", "start resume", ANY_WORD], ..PINFOLD }],

        "npx" | "pnpx" | "bunx" => &[NPX],
        "npm" => &[Entry { subcommand: &["exec x"], ..NPX }],
        "bun" => &[Entry { subcommand: &["exec x"], ..NPX }, PACKAGE_PROGRAM],
        "pnpm" => &[
            Entry {
                subcommand: &["exec dlx"],
                valued: "-F --filter --package --reporter --resume-from",
                folder: "-C --dir",
                switch: "-c --shell-mode",
                rest: Rest::Package,
                ..RUNNER
            },
            PACKAGE_PROGRAM,
        ],
        "yarn" => &[
            Entry { folder: "--cwd", rest: Rest::CodeAndArguments, ..EXEC },
            Entry { subcommand: &["dlx"], folder: "--cwd", ..NPX },
            PACKAGE_PROGRAM,
        ],
        "corepack" => &[Entry { rest: Rest::Package, ..RUNNER }],
        "uv" => &[Entry { subcommand: &["run"], ..UV }, Entry { subcommand: &["tool", "run"], ..UV }],
        "uvx" => &[UV],
        "pipx" => &[Entry { valued: "--spec --python --pip-args --index-url", rest: Rest::Package, ..RUN }],
        "poetry" => &[Entry { valued: "-P --project", folder: "-C --directory", ..RUN }],
        "pipenv" | "hatch" | "rye" | "pdm" | "pixi" => {
            &[Entry { valued: "-e -p --env --environment --project --manifest-path", ..RUN }]
        }
        "conda" | "mamba" | "micromamba" => {
            &[Entry { valued: "-n -p --name --prefix", folder: "--cwd", ..RUN }]
        }
        "bundle" | "bundler" => &[Entry { valued: "--gemfile", rest: Rest::CodeAndArguments, ..EXEC }],
        "rbenv" | "pyenv" | "nodenv" | "asdf" | "composer" | "opam" | "cabal" | "stack" => &[EXEC],
        "direnv" => &[Entry { operands: 1, ..EXEC }],
        "rustup" => &[Entry { operands: 1, ..RUN }],
        "cross-env" => &[Entry { takes_assignments: true, ..RUNNER }],
        "dotenv" => &[Entry { valued: "-e -f --file", ..RUN }, Entry { valued: "-e -v", ..RUNNER }],
        _ => &[],
    }
}
