//! Hosts that refuse something. Each is real, and exists only in the namespaces around one command.

use std::path::PathBuf;

use rustix::fs::{CWD, FileType, Mode, mknodat};

use super::World;

const BWRAP: &str = "/usr/bin/bwrap";
/// The calls that the native backend mounts with, and bwrap does not.
const NEWER_MOUNT_CALLS: [libc::c_long; 2] = [libc::SYS_fsopen, libc::SYS_fsmount];

/// Before ABI 9 the supervisor guards sockets. Every run then takes the seccomp listener, and falls short without it.
pub fn landlock_guards_sockets() -> bool {
    super::probe::linux::landlock_abi() >= 9
}

impl World {
    /// Each command gets a PID namespace and a session, so that a backend which ends the wrong processes ends none
    /// of this machine's. Comes before any change that takes mounts away.
    pub fn with_own_processes(&mut self) -> &mut Self {
        self.change_host("own-processes", &[])
    }

    /// Each command gets a network that leads nowhere. Besides loopback it has 203.0.113.7 and 2001:db8::7, which
    /// stand for public addresses. The lines of one [`Self::outside_session`] share it.
    pub fn with_own_network(&mut self) -> &mut Self {
        self.change_host("own-network", &[])
    }

    pub fn with_landlock_abi(&mut self, abi: u32) -> &mut Self {
        self.set("PINFOLD_TEST_LANDLOCK_ABI", abi.to_string())
    }

    pub fn without_landlock(&mut self) -> &mut Self {
        self.change_host("without-call", &[libc::SYS_landlock_create_ruleset.to_string().as_ref()])
    }

    /// Nor can root make other namespaces, as in a container.
    pub fn without_namespaces(&mut self) -> &mut Self {
        self.without_user_namespaces().change_host("no-privilege", &[])
    }

    /// Root's bwrap does without them.
    pub fn without_user_namespaces(&mut self) -> &mut Self {
        self.change_host("no-user-namespaces", &[])
    }

    /// As on Ubuntu 24.04, where a namespace can be made, and then nothing mounted in it.
    pub fn without_mounts(&mut self) -> &mut Self {
        self.with_mounts_only_for_bwrap().forbid(&[libc::SYS_mount])
    }

    /// Stands for an AppArmor profile that names bwrap, which cannot be loaded for one namespace.
    pub fn with_mounts_only_for_bwrap(&mut self) -> &mut Self {
        self.forbid(&NEWER_MOUNT_CALLS)
    }

    /// As in a container: with a part of `/proc` covered, the kernel mounts no new one.
    pub fn with_masked_proc(&mut self) -> &mut Self {
        self.bind("/dev/null", "/proc/uptime")
    }

    /// As on WSL2 with mirrored networking.
    pub fn without_listener(&mut self) -> &mut Self {
        self.change_host("listener-taken", &[])
    }

    /// For a test of another guarantee, which then gets the same lines on every kernel.
    pub fn acknowledging(&mut self, guarantees: &[&str]) -> &mut Self {
        let sockets = if landlock_guards_sockets() { &[][..] } else { &["sockets"] };
        self.config(format!("[run]\nacknowledge = {:?}\n", [guarantees, sockets].concat()));
        self
    }

    pub fn without_bwrap(&mut self) -> &mut Self {
        let mask = self.folder(self.root.join("mask"));
        // To an overlay, this device means that the name is absent.
        mknodat(CWD, mask.join("bwrap"), FileType::CharacterDevice, Mode::empty(), 0).unwrap();
        let layers = format!("lowerdir={}:/usr/bin", mask.display());
        self.change_host("overlay", &[layers.as_ref(), "/usr/bin".as_ref()])
    }

    /// 0.8, which `scripts/install-test-tools` fetches.
    pub fn with_old_bwrap(&mut self) -> &mut Self {
        let tools = std::env::var_os("PINFOLD_TEST_TOOLS").expect("run this through scripts/test");
        self.bind(PathBuf::from(tools).join("bwrap-0.8"), BWRAP)
    }

    fn forbid(&mut self, calls: &[libc::c_long]) -> &mut Self {
        for call in calls {
            self.change_host("forbid-call", &[call.to_string().as_ref()]);
        }
        self
    }
}
