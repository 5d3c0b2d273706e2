//! How to mend what the trials found. The host's settings only choose among cures, and never stand for a trial.

use std::path::Path;

use pinfold_policy::text::shown;
use pinfold_policy::{Backend, GitFilter, Guarantee, Level};

use super::examination::Examination;
use super::set_up::{Cause, Working};

/// The packages hold the same.
const APPARMOR_PROFILE: &str = include_str!("../../../packaging/apparmor.in");
const LANDLOCK: &str = "\
Every backend needs Landlock ABI 2. Use Linux 5.19 or later, add `landlock` to the `lsm=` list on the kernel's command
line if /sys/kernel/security/lsm lacks it, and in a container use a seccomp profile that allows the landlock_* calls.";
const BUBBLEWRAP: &str = "\
The bubblewrap backend serves where only bwrap may make namespaces. Install it with your system's package manager:
  sudo apt install bubblewrap";
const ENCLOSED: &str = "\
A container, a sandbox or a security module refuses user namespaces, or mounts in them, which the native and bubblewrap
backends need. Run pinfold outside it, or start a Docker container with these, which weaken the container itself:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
const MASKED_PROC: &str = "\
Parts of /proc are covered, so the kernel mounts no new one for the native and bubblewrap backends. Start the container
with Docker's `--security-opt systempaths=unconfined`, or Podman's `--security-opt unmask=ALL`.";
const FUSE: &str = "\
The native backend guards git fastest through FUSE, which cannot be used here. Start a container with
`--device /dev/fuse`, or on the host:
  sudo modprobe fuse && sudo chmod 666 /dev/fuse";
const LISTENER: &str = "\
Runs cannot have a seccomp listener, since something around pinfold holds or forbids it. Run pinfold outside that
sandbox. On WSL2, take `networkingMode=mirrored` out of .wslconfig, and run `wsl --shutdown`.";
const SIGNAL_SCOPE: &str =
    "To keep a signal to the process group inside, use Linux 6.12 or later, for Landlock ABI 6.";
const SOCKET_RIGHT: &str = "\
To close the host's sockets, use Linux 7.1 or later, for Landlock ABI 9. An older one does it with a seccomp listener
and pidfd_getfd, which Docker allows with `--cap-add SYS_PTRACE`.";

/// Each once, for the strongest backend first.
pub fn for_host(backends: &[Examination], program: &Path) -> Vec<String> {
    let has_masked_proc =
        backends.iter().any(|it| it.outcome.as_ref().is_err_and(|it| it.cause == Cause::MaskedProc));
    let mut cures = Vec::new();
    for Examination { backend, outcome } in backends.iter().filter(|it| it.backend != Backend::Seatbelt) {
        let found = match outcome.as_ref().map_err(|broken| broken.cause) {
            Ok(working) => for_shortfalls(*backend, working),
            Err(Cause::NoLandlock) => vec![LANDLOCK.into()],
            Err(Cause::NoBubblewrap) => vec![BUBBLEWRAP.into()],
            // bwrap does not say which step was refused.
            Err(Cause::MaskedProc | Cause::NoNamespaces) if has_masked_proc => vec![MASKED_PROC.into()],
            Err(Cause::MaskedProc | Cause::NoNamespaces) => for_namespaces(program),
            Err(Cause::Other) => Vec::new(),
        };
        for cure in found {
            if !cures.contains(&cure) {
                cures.push(cure);
            }
        }
    }
    cures
}

fn for_shortfalls(backend: Backend, Working { git_filter, guarantees }: &Working) -> Vec<String> {
    let falls_short = |guarantee| guarantees.level(guarantee) != Level::Enforced;
    let listener = || match sysctl("kernel.yama.ptrace_scope") {
        Some(2..) => {
            let how = set_sysctl("kernel.yama.ptrace_scope", 1);
            format!(
                "The supervisor may not read the command's calls. From level 3, this takes a reboot too:\n{how}"
            )
        }
        _ => LISTENER.into(),
    };
    let cures = [
        (backend == Backend::Native && *git_filter != GitFilter::Fuse).then(|| FUSE.into()),
        falls_short(Guarantee::Commands).then(listener),
        falls_short(Guarantee::Sockets).then(|| SOCKET_RIGHT.into()),
        (backend.can_substitute() && falls_short(Guarantee::Processes)).then(|| SIGNAL_SCOPE.into()),
    ];
    cures.into_iter().flatten().collect()
}

fn for_namespaces(program: &Path) -> Vec<String> {
    let switches = [("user.max_user_namespaces", 15000), ("kernel.unprivileged_userns_clone", 1)];
    let off = switches.into_iter().filter(|(name, _)| sysctl(name) == Some(0));
    let mut cures: Vec<_> = off
        .map(|(name, value)| {
            let how = set_sysctl(name, value);
            format!(
                "User namespaces are switched off, and the native and bubblewrap backends need them:\n{how}"
            )
        })
        .collect();
    if sysctl("kernel.apparmor_restrict_unprivileged_userns") == Some(1) {
        cures.push(apparmor_profile(program));
    }
    if cures.is_empty() { vec![ENCLOSED.into()] } else { cures }
}

fn apparmor_profile(program: &Path) -> String {
    // AppArmor reads the path as a pattern.
    let escape = |letter| r#"\"*?[]{}^@"#.contains(letter).then_some('\\').into_iter().chain([letter]);
    let pattern: String = shown(program).to_string().chars().flat_map(escape).collect();
    let profile: String = APPARMOR_PROFILE.lines().map(|line| format!("  {line}\n")).collect();
    let profile = profile.replace("@PROGRAM@", &pattern);
    format!(
        "AppArmor lets only programs with a profile use user namespaces, which the native backend needs. Whoever can
replace this file gains that right too. Save this as /etc/apparmor.d/pinfold:
{profile}Then load it:
  sudo apparmor_parser --replace /etc/apparmor.d/pinfold"
    )
}

fn sysctl(name: &str) -> Option<u64> {
    std::fs::read_to_string(Path::new("/proc/sys").join(name.replace('.', "/"))).ok()?.trim().parse().ok()
}

fn set_sysctl(name: &str, value: u32) -> String {
    format!("  echo {name}={value} | sudo tee -a /etc/sysctl.d/99-pinfold.conf && sudo sysctl --system")
}

/// For a backend whose caches lie on other mounts than the project.
pub fn for_package_managers() -> Option<String> {
    let path = std::env::var_os("PATH")?;
    let is_installed = |name: &&str| std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
    let names: Vec<_> = ["pnpm", "uv"].into_iter().filter(is_installed).collect();
    let note =
        "cannot hard-link from a cache across the sandbox's mounts, so an install inside copies its packages";
    (!names.is_empty()).then(|| format!("{} {note}", names.join(" and ")))
}
