//! The temporary folder of a run that has no `/tmp` of its own. It also holds the run's control socket.

use std::fs::DirBuilder;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::DirBuilderExt;

use pinfold_policy::RealPath;
use rustix::fs::{Access, access};

use crate::Error;
use crate::inside::is_inside;

/// Not `TMPDIR`: a socket's path must be short, and a pinfold inside has to find it without any variable.
const BASES: [&str; 2] = ["/tmp", "/var/tmp"];

#[derive(Clone, Debug)]
pub(crate) struct Scratch {
    pub id: u32,
    pub folder: RealPath,
}

impl Scratch {
    /// It is not made yet.
    pub fn choose() -> Result<Self, Error> {
        let id = RandomState::new().hash_one(()) as u32;
        // Nobody has to find a nested run's, and the enclosing run may allow no other place.
        let bases = is_inside().then(std::env::temp_dir).into_iter().chain(BASES.map(Into::into));
        let usable = bases.filter(|base| access(base, Access::WRITE_OK | Access::EXEC_OK).is_ok());
        let base = usable.filter_map(|base| std::fs::canonicalize(base).ok()).next();
        Ok(Self::at(RealPath::assume(base.ok_or(Error::NoScratch)?), id))
    }

    /// Each place where the one with this `id` could be.
    pub fn candidates(id: u32) -> impl Iterator<Item = Self> {
        BASES.iter().map(move |base| Self::at(RealPath::assume(base), id))
    }

    fn at(base: RealPath, id: u32) -> Self {
        Self { id, folder: base.child(format!("pinfold-{id:08x}")) }
    }

    /// What the command can write.
    pub fn temporary(&self) -> RealPath {
        self.folder.child("tmp")
    }

    /// What stands for `/dev/shm`. Only the supervisor can reach it.
    #[cfg(target_os = "linux")]
    pub fn shared_memory(&self) -> RealPath {
        self.folder.child("shm")
    }

    pub fn socket(&self) -> RealPath {
        self.folder.child("control")
    }

    /// With `files` in it.
    pub fn create(&self, files: &[(RealPath, Vec<u8>)]) -> Result<(), pinfold_store::Error> {
        let create = |path: &RealPath| {
            DirBuilder::new().mode(0o700).create(path).map_err(pinfold_store::Error::io("create", path))
        };
        create(&self.folder).and_then(|()| create(&self.temporary()))?;
        files.iter().try_for_each(|(path, text)| {
            let saved = path
                .folder()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(path, text));
            saved.map_err(pinfold_store::Error::io("create", path))
        })
    }
}
