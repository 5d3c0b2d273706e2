//! The numbers by which the kernel knows the files of a git dir.
//!
//! A folder's number stands for its path. A file's stands for its path and its inode, so that one that has been
//! replaced shares no cached page with the old one.

use std::collections::{HashMap, VecDeque};
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::io::Errno;

pub const ROOT: u64 = 1;
/// An open follows its lookup at once, so few are needed. One for each node would use up the descriptors.
const MOST_RECENT: usize = 16;
/// A file that changed less long ago than this could change again and keep its time stamp.
const COARSEST_TICK: Duration = Duration::from_secs(2);

/// The device and the inode of a file, or `None` for a folder.
type Inode = Option<(u64, u64)>;

fn inode(metadata: &Metadata) -> Inode {
    (!metadata.is_dir()).then(|| (metadata.dev(), metadata.ino()))
}

struct Node {
    path: PathBuf,
    inode: Inode,
    lookups: u64,
    /// The size and the change time that the kernel's cached pages are of.
    cached: Option<(u64, i64, i64)>,
}

pub struct Nodes {
    nodes: HashMap<u64, Node>,
    numbers: HashMap<PathBuf, u64>,
    last_number: u64,
    /// Another git may replace a file between its lookup and its open, which must still get the old one.
    recent: VecDeque<(u64, File)>,
}

impl Nodes {
    pub fn new() -> Self {
        let root = Node { path: PathBuf::new(), inode: None, lookups: 1, cached: None };
        Self {
            nodes: [(ROOT, root)].into(),
            numbers: HashMap::new(),
            last_number: ROOT,
            recent: VecDeque::new(),
        }
    }

    pub fn path(&self, number: u64) -> Result<&Path, Errno> {
        self.nodes.get(&number).map(|node| node.path.as_path()).ok_or(Errno::STALE)
    }

    pub fn is(&self, number: u64, metadata: &Metadata) -> bool {
        self.nodes.get(&number).is_some_and(|node| node.inode == inode(metadata))
    }

    /// Counts one more lookup of what lies at `path`, and returns its number.
    pub fn count(&mut self, path: &Path, metadata: &Metadata) -> u64 {
        let known = self.numbers.get(path).and_then(|number| Some((*number, self.nodes.get_mut(number)?)));
        if let Some((number, node)) = known.filter(|(_, node)| node.inode == inode(metadata)) {
            node.lookups += 1;
            return number;
        }
        self.last_number += 1;
        self.nodes.insert(
            self.last_number,
            Node { path: path.to_owned(), inode: inode(metadata), lookups: 1, cached: None },
        );
        self.numbers.insert(path.to_owned(), self.last_number);
        self.last_number
    }

    pub fn forget(&mut self, number: u64, lookups: u64) {
        let Some(node) = self.nodes.get_mut(&number).filter(|_| number != ROOT) else { return };
        node.lookups = node.lookups.saturating_sub(lookups);
        if node.lookups == 0 {
            if self.numbers.get(&node.path) == Some(&number) {
                self.numbers.remove(&node.path);
            }
            self.nodes.remove(&number);
        }
    }

    /// Whatever appears at `path` from now on gets a new number.
    pub fn vacate(&mut self, path: &Path) {
        self.numbers.remove(path);
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        self.vacate(to);
        if let Some((number, node)) =
            self.numbers.remove(from).and_then(|number| Some((number, self.nodes.get_mut(&number)?)))
        {
            node.path = to.to_owned();
            self.numbers.insert(to.to_owned(), number);
        }
    }

    pub fn remember(&mut self, number: u64, place: File) {
        self.recent.truncate(MOST_RECENT - 1);
        self.recent.push_front((number, place));
    }

    pub fn recent(&self, number: u64) -> Option<&File> {
        self.recent.iter().find(|(other, _)| *other == number).map(|(_, place)| place)
    }

    /// On NFS, a file that is removed while it is open stays in its folder under another name.
    pub fn let_go(&mut self) {
        self.recent.clear();
    }

    /// Whether the pages that the kernel has of a file that is being opened are still right.
    pub fn keeps_cache(&mut self, number: u64, metadata: &Metadata) -> bool {
        let Some(node) = self.nodes.get_mut(&number) else { return false };
        let now = Some((metadata.len(), metadata.ctime(), metadata.ctime_nsec()));
        let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().max(0) as u64 + 1);
        let is_settled = changed.elapsed().is_ok_and(|age| age > COARSEST_TICK);
        std::mem::replace(&mut node.cached, now.filter(|_| is_settled)) == now
    }
}
