//! Git over ssh, against a real sshd, with the key in an agent.

use crate::git::{clone_project, pulls_and_pushes};
use crate::hosts::{ALLOWED, PROXY, REFUSED};
use crate::internet::{GIT_ID, Internet, word};
use crate::kit::tool;
use crate::upstream::put_behind_proxy;

pub const FLAGS: &str = "--ssh-agent --allow-host allowed.test:2222";
const CONFIG: &str = "Host forge\n  HostName allowed.test\n  Port 2222\n  User git\n  \
                      IdentityFile ~/.ssh/work\n  IdentitiesOnly yes\n";
const RELAYS: [&str; 4] = ["nc", "ncat", "netcat", "socat"];
/// On the landlock backend, only the command that git is given names the config.
pub const SSH: &str = r#"eval "${GIT_SSH_COMMAND:-ssh}""#;

/// The project's origin is the alias `forge`.
pub fn internet() -> Internet {
    let mut net = Internet::with(|world| {
        for folder in ["/usr/local/bin", "/usr/bin"] {
            for relay in RELAYS.map(|name| format!("{folder}/{name}")) {
                if world.exists(&relay) {
                    world.bind("/dev/null", relay);
                }
            }
        }
        // In the test's user namespace root's files look foreign, and the unconfined ssh would reject them.
        if world.exists("/etc/ssh/ssh_config.d") {
            world.bind(world.folder(world.root.join("empty")), "/etc/ssh/ssh_config.d");
        }
    });
    net.outside(&format!(
        "for relay in {}; do $relay -h > /dev/null 2>&1 && echo $relay; done; :",
        RELAYS.join(" ")
    ))
    .prints("");
    install_server(&net);
    net.world.write("~/.ssh/config", CONFIG);
    net.world.set("SSH_AUTH_SOCK", net.world.root.join("agent"));
    let servers = word(&net.servers);
    let enrol = format!(
        r#"cd ~/.ssh && chmod go= . config && ssh-keygen -q -t ed25519 -N '' -f work && cp work.pub {servers}/authorized_keys &&
           echo "allowed.test,[allowed.test]:2222,refused.test,{} $(cat {servers}/host_key.pub)" > known_hosts &&
           ssh-agent -a "$SSH_AUTH_SOCK" > /dev/null && ssh-add -q work"#,
        REFUSED.address
    );
    net.outside(&enrol).succeeds();
    clone_project(&net, "forge:app.git");
    net
}

fn install_server(net: &Internet) {
    let (folder, tools) = (net.servers.display(), tool("sshd"));
    let mut config = format!(
        "HostKey \"{folder}/host_key\"\nAuthorizedKeysFile \"{folder}/authorized_keys\"\nStrictModes no\n\
         AuthenticationMethods publickey\nKexAlgorithms curve25519-sha256\n"
    );
    // Since 9.8 the server is several programs.
    for (keyword, program) in [("SshdSessionPath", "sshd-session"), ("SshdAuthPath", "sshd-auth")] {
        if net.world.exists(format!("{tools}/{program}")) {
            config += &format!("{keyword} \"{tools}/{program}\"\n");
        }
    }
    net.world.write(net.servers.join("sshd_config"), config);
    // As root, sshd would switch to an account that the namespace does not have.
    let start = format!(
        "LD_LIBRARY_PATH={0} exec unshare --map-user {GIT_ID} --map-group {GIT_ID} {0}/sshd -e -f sshd_config \"$@\"",
        word(&tools)
    );
    net.world.script(net.servers.join("sshd"), &start);
    let check =
        format!("cd {} && ssh-keygen -q -t ed25519 -N '' -f host_key && ./sshd -t", word(&net.servers));
    net.outside(&check).succeeds();
}

#[test]
fn git_pulls_and_pushes_through_the_agent_with_neither_nc_nor_socat() {
    internet().on_each_backend(|net| pulls_and_pushes(net, FLAGS));
}

#[test]
fn the_agent_serves_an_open_network_and_plain_ssh() {
    internet().on_each_backend(|net| {
        net.inside("--ssh-agent", "git fetch").reaches(ALLOWED).is_clean();
        let plain = format!("{SSH} git@allowed.test whoami");
        net.inside("--ssh-agent --allow-host allowed.test:22", &plain).prints("git").is_quiet();
    });
}

#[test]
fn ssh_reaches_only_the_allowed_host_and_port() {
    let mut net = internet();
    let (by_name, direct) =
        ("git ls-remote git@refused.test:app.git", "ssh -o ProxyCommand=none git@203.0.113.8 true");
    for script in [by_name, direct] {
        net.outside(script).reaches(REFUSED).succeeds();
    }
    net.on_each_backend(|net| {
        let mend = "--allow-host refused.test:22";
        net.inside(FLAGS, by_name).is_barred_from(REFUSED, mend).never_looks_up(REFUSED).shows(mend);
        net.inside(FLAGS, direct).never_reaches(REFUSED).is_denied();
        let usual_ports = "--ssh-agent --allow-host allowed.test";
        net.inside(usual_ports, "git fetch").is_barred_from(ALLOWED, "--allow-host allowed.test:2222");
    });
}

#[test]
fn ssh_goes_through_the_users_proxy() {
    let mut net = internet();
    put_behind_proxy(&mut net);
    net.on_each_backend(|net| {
        net.inside(FLAGS, "git fetch").is_proxied_to(ALLOWED, 2222).is_clean();
        net.inside(FLAGS, "git ls-remote git@refused.test:app.git").never_reaches(PROXY).is_denied();
    });
}

#[test]
fn the_agent_and_the_public_files_arrive_only_with_the_flag_and_the_private_key_never() {
    let mut net = internet();
    let list = format!("SSH_AUTH_SOCK={} ssh-add -L", word(net.world.root.join("agent")));
    // Everything but the key is spelt out, so that nothing else can be why it fails.
    let log_in = format!(
        "{SSH} -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p 2222 git@allowed.test true"
    );
    let public = ["cat ~/.ssh/work.pub", "cat ~/.ssh/known_hosts", &list];
    for script in [&public[..], &["cat ~/.ssh/work", &log_in]].concat() {
        net.outside(script).succeeds();
    }
    net.on_each_backend(|net| {
        let without = "--allow-host allowed.test:2222";
        for script in public {
            net.inside(FLAGS, script).shows("ssh-ed25519 ").succeeds();
            net.inside(without, script).is_denied();
        }
        net.inside(FLAGS, "cat ~/.ssh/work").is_denied();
        net.inside(FLAGS, &log_in).succeeds();
        net.inside(without, &log_in).reaches(ALLOWED).shows("Permission denied (publickey)").is_denied();
    });
}

#[test]
fn commits_are_signed_through_the_agent_and_unsigned_without_it() {
    let mut net = internet();
    let configure = r#"echo "tester@example.test $(cat ~/.ssh/work.pub)" > ~/signers && git config --global gpg.format ssh &&
        git config --global gpg.ssh.allowedSignersFile ~/signers && git config --global commit.gpgSign true"#;
    net.outside(configure).succeeds();
    let (commit, signature) = ("git commit -q --allow-empty -m signed", "git log -1 --format=%G?");
    net.on_each_backend(|net| {
        for key in ["work.pub", "work"] {
            net.outside(&format!("git config --global user.signingKey ~/.ssh/{key}")).succeeds();
            net.inside("--ssh-agent --net off", commit).is_clean();
            net.outside(signature).prints("G");
        }
        net.inside("--net off", commit).succeeds().says_once(&["unsigned", "--ssh-agent"]);
        net.outside(signature).prints("N");
    });
    net.outside("rm ~/.ssh/work.pub").succeeds();
    net.inside("--ssh-agent", commit).is_denied().says_once(&["ssh-keygen -y"]);
}
