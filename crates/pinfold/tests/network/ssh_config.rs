//! The user's ssh config means inside what it does outside.

use crate::hosts::ALLOWED;
use crate::ssh::{FLAGS, SSH, internet};

const FORGE: &str = "Host forge\n HostName allowed.test\n Port 2222\n User git\n";

#[test]
fn includes_keep_their_conditions_and_their_patterns() {
    let mut net = internet();
    let files = [
        (
            "config",
            "Host *.lab !x.lab\n Include lab\n Port 2\nMatch originalhost executor\n Port 3\n\
                    Match all\nInclude d/*/config d/[0-9].conf\n",
        ),
        (
            "lab",
            "Compression yes\nHost *\n StrictHostKeyChecking no\nMatch host a.*\n User a\n Include deep\n",
        ),
        ("deep", "Match all\n HostName deep.test\n"),
        ("d/one/config", "Host one\n Port 4\n"),
        ("d/1.conf", "Host two\n Port 5\n"),
        ("d/x.conf", "Host *\n User unread\n"),
    ];
    for (name, text) in files {
        net.world.write(format!("~/.ssh/{name}"), text);
    }
    let script = format!(
        "for host in a.lab b.lab x.lab a.test executor one two; do {SSH} -G -T $host; done |
         grep -E '^(user|hostname|port|compression|stricthostkeychecking) '"
    );
    net.outside("chmod -R go= ~/.ssh").succeeds();
    let outside = net.outside(&script).stdout.clone();
    for line in ["hostname deep.test", "user a", "port 3", "port 4", "port 5", "stricthostkeychecking false"]
    {
        assert!(outside.contains(line), "{line} in {outside}");
    }
    net.on_each_backend(|net| _ = net.inside("--ssh-agent", &script).prints(outside.trim()));
}

#[test]
fn a_host_that_is_excepted_from_a_jump_is_reached() {
    let mut net = internet();
    for exception in ["ProxyJump none", "ProxyCommand none"] {
        net.world.write("~/.ssh/config", format!("{FORGE} {exception}\nHost *\n ProxyJump refused.test\n"));
        net.outside("git fetch").succeeds();
        net.on_each_backend(|net| {
            for flags in [FLAGS, "--ssh-agent"] {
                net.inside(flags, "git fetch").reaches(ALLOWED).is_clean();
            }
        });
    }
}

#[test]
fn a_jump_is_taken_in_either_spelling() {
    let mut net = internet();
    for jump in ["ProxyJump bastion", "ProxyCommand ssh -q -W %h:%p bastion"] {
        let bastion = FORGE.replace("forge", "bastion");
        let inner = "Host forge\n HostName refused.test\n User git";
        net.world.write("~/.ssh/config", format!("{bastion}{inner}\n {jump}\n"));
        net.on_each_backend(|net| _ = net.inside(FLAGS, "git fetch").reaches(ALLOWED).is_clean());
    }
}

#[test]
fn a_key_that_is_named_after_its_host_is_found() {
    let mut net = internet();
    net.outside("cd ~/.ssh && mkdir keys && mv work keys/allowed.test && mv work.pub keys/allowed.test.pub")
        .succeeds();
    net.world.write("~/.ssh/config", format!("{FORGE} IdentitiesOnly yes\n IdentityFile ~/.ssh/keys/%h\n"));
    net.on_each_backend(|net| {
        net.inside(FLAGS, "git fetch").is_clean();
        net.inside(FLAGS, "cat ~/.ssh/keys/allowed.test").is_denied();
    });
}

#[test]
fn gits_own_ssh_command_holds_only_where_it_is_set() {
    let mut net = internet();
    net.world.write("~/work.gitconfig", "[core]\nsshCommand = ssh -l 'no body'\n");
    net.outside("git config --global includeIf.gitdir:work/.path ~/work.gitconfig").succeeds();
    net.on_each_backend(|net| _ = net.inside(FLAGS, "git fetch").is_clean());
    net.outside("git config --global includeIf.gitdir:app/.path ~/work.gitconfig").succeeds();
    net.on_each_backend(|net| _ = net.inside(FLAGS, "git fetch").shows("no body@").is_denied());
}
