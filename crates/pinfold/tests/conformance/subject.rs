//! The backends under test, each on the hosts that make it take a different path.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::support::{World, binary};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subject {
    pub backend: &'static str,
    /// Landlock's, and 0 on macOS.
    pub abi: u32,
    pub lacks: Lack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub enum Lack {
    Nothing,
    Fuse,
    /// FUSE too.
    Listener,
    NewBwrap,
    /// Only root can then run bwrap.
    UserNamespaces,
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Runs `check` on each subject, and fails at the end with the names of all on which it failed.
#[track_caller]
pub fn on_each(check: impl Fn(Subject)) {
    let fails = |subject: &Subject| {
        println!("on {subject:?}");
        catch_unwind(AssertUnwindSafe(|| check(*subject))).is_err()
    };
    let failed: Vec<_> = all().into_iter().filter(fails).map(|subject| format!("{subject:?}")).collect();
    assert!(failed.is_empty(), "failed on\n{}", failed.join("\n"));
}

#[cfg(target_os = "macos")]
pub fn all() -> Vec<Subject> {
    vec![Subject { backend: "seatbelt", abi: 0, lacks: Lack::Nothing }]
}

#[cfg(target_os = "linux")]
pub fn all() -> Vec<Subject> {
    use Lack::*;
    const NEWEST: u32 = 9;
    let kinds: [(_, _, &[u32]); 9] = [
        ("native", Nothing, &[NEWEST, 8, 6, 5, 2]),
        ("native", Fuse, &[NEWEST]),
        ("native", Listener, &[NEWEST, 6, 2]),
        ("bubblewrap", Nothing, &[NEWEST, 6, 2]),
        ("bubblewrap", NewBwrap, &[NEWEST]),
        ("bubblewrap", UserNamespaces, if is_root() { &[NEWEST] } else { &[] }),
        ("bubblewrap", Listener, &[NEWEST, 6, 2]),
        ("landlock", Nothing, &[NEWEST, 8, 6, 5, 2]),
        ("landlock", Listener, &[NEWEST, 6, 2]),
    ];
    let mut subjects = Vec::new();
    for (backend, lacks, caps) in kinds {
        for cap in caps.iter().filter(|_| backend != "bubblewrap" || cfg!(feature = "bubblewrap")) {
            let subject =
                Subject { backend, abi: crate::support::probe::linux::landlock_abi().min(*cap), lacks };
            if !subjects.contains(&subject) {
                subjects.push(subject);
            }
        }
    }
    subjects
}

impl Subject {
    pub fn world(self) -> World {
        self.adopt(World::new())
    }

    /// From now on `world` runs this backend on this host. In a script, `$RUN CMD` starts a run.
    pub fn adopt(self, mut world: World) -> World {
        #[cfg(target_os = "linux")]
        {
            world.with_own_processes().with_landlock_abi(self.abi);
            match self.lacks {
                Lack::Nothing => &mut world,
                Lack::Fuse => world.without_fuse(),
                Lack::Listener => world.without_fuse().without_listener(),
                Lack::UserNamespaces => world.without_user_namespaces(),
                Lack::NewBwrap => world.with_old_bwrap(),
            };
        }
        // The binary's own path may hold a space.
        let run = format!("{} run --backend {}", world.root.join("pinfold").display(), self.backend);
        world.link(world.root.join("pinfold"), binary());
        world.use_backend(self.backend).set("RUN", run);
        world
    }

    pub fn has_listener(self) -> bool {
        self.lacks != Lack::Listener
    }

    /// Whether a network that is not open can have a proxy, ports and a loopback.
    pub fn has_passages(self) -> bool {
        self.has_listener() || !self.shares_host()
    }

    /// Whether the command sees the host's own files and processes, and is only kept from them.
    pub fn shares_host(self) -> bool {
        matches!(self.backend, "landlock" | "seatbelt")
    }
}
