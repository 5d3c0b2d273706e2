use std::ffi::OsString;

use super::*;
use crate::git::index::{HashKind, Nested};
use crate::{History, Host, digest};

/// Each file with its text, or with none if it cannot be read.
const FILES: [(&str, Option<&str>); 9] = [
    ("/a/.git", Some("gitdir: /a/store")),
    ("/a/store/HEAD", Some("ref: refs/heads/main\n")),
    ("/a/store/config", Some("[core]\npager = less\n")),
    ("/a/store/hooks/post-commit", Some("text")),
    ("/a/store/hooks/pre-commit", None),
    ("/a/store/rebase-merge/git-rebase-todo", None),
    ("/b/.git/HEAD", Some("ref: refs/heads/main\n")),
    ("/b/.git/modules/m/config", Some("[core]\nworktree = /elsewhere/.git\n")),
    ("/b/origin", Some("gitdir: /other")),
];

struct Files;

impl Disk for Files {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        let file = FILES.iter().map(|(file, _)| Path::new(file)).find(|file| file.starts_with(path));
        let kind = file.map(|file| if file == path { Kind::File } else { Kind::Folder });
        Ok(kind.map(|kind| Entry {
            kind,
            executable: true,
            owned: true,
            own_group: true,
            changed: (1, 2),
            size: 0,
        }))
    }

    fn link_text(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::InvalidInput.into())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (_, text) =
            FILES.iter().find(|(file, _)| Path::new(file) == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(text.ok_or(io::ErrorKind::PermissionDenied)?.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let names =
            FILES.iter().filter_map(|(file, _)| Path::new(file).strip_prefix(folder).ok()?.iter().next());
        let listed = |name: &OsStr| Ok((name.into(), self.entry(&folder.join(name))?.unwrap().kind));
        BTreeSet::from_iter(names).into_iter().map(listed).collect()
    }
}

impl Host for Files {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Ok(Nested::default())
    }

    fn history(&self, _: &RealPath) -> io::Result<Option<History>> {
        Ok(None)
    }
}

/// A later version settles a killed run by the marks in its record, and would take the user's files for new ones.
#[test]
fn marks_never_change() {
    let bounds = Bounds {
        home: RealPath::assume("/home"),
        writable: ["/a", "/b"].map(RealPath::assume).into(),
        filtered: vec![RealPath::assume("/b/.git")],
        covered: Vec::new(),
        private: Vec::new(),
        closed: Vec::new(),
    };
    let marks = serde_json::to_value(Survey::of(&bounds, &Resolver::new(&Files)).marks()).unwrap();
    let marks: Vec<String> = serde_json::from_value(marks).unwrap();
    let expected = [
        "/a/.git\0pointer\0/a/store\0/a/store",
        "/a/store/config\0config\0[core]\n\tpager = \"less\"\n",
        "/a/store/hooks/post-commit\0hook\0text",
        "/a/store/hooks/pre-commit\0hook\x001.000000002",
        "/a/store/rebase-merge/git-rebase-todo\0unreadable\x001.000000002",
        "/b/.git",
        "/b/.git/modules/m/config\0config\0/elsewhere/.git",
        "/b/origin\0pointer\0/other\0/other",
    ];
    for text in expected {
        assert!(marks.contains(&digest(text.as_bytes())), "{text:?}");
    }
    assert_eq!(marks.len(), expected.len());
}
