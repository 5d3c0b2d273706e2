//! The calls that `--trace` looks at. The filter hands one on only if no other row has decided it.

use libc::*;
use pinfold_policy::explain::Attempt::{self, Create, Look, Read, Remove, Replace, Save, Write};

use super::call::{At, Endpoint};
use super::table::{RENAMEAT, Row, Test, at, cwd, endpoint, trace};

#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub at: At,
    pub attempt: Attempt,
    pub follows_last: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Traced {
    Path(Touch),
    Paths([Touch; 2]),
    /// `openat2`, whose flags lie at this address.
    OpenHow(At, u64),
    Exec(At),
    Connect(Endpoint),
    Bind(Endpoint),
    /// `socket`, for UDP.
    Datagrams,
}

fn touch(at: At, attempt: Attempt, follows_last: bool) -> Touch {
    Touch { at, attempt, follows_last }
}

/// `flags` are the `AT_` ones.
fn target(at: At, attempt: Attempt, flags: u64) -> Traced {
    Traced::Path(touch(at, attempt, flags as i32 & AT_SYMLINK_NOFOLLOW == 0))
}

/// For a call on the name itself, even if it is a link's.
fn name(at: At, attempt: Attempt) -> Traced {
    Traced::Path(touch(at, attempt, false))
}

fn rename(from: At, to: At) -> Traced {
    Traced::Paths([touch(from, Remove, false), touch(to, Replace, false)])
}

fn link(from: At, to: At) -> Traced {
    Traced::Paths([touch(from, Look, false), touch(to, Create, false)])
}

fn asked(wanted: u64) -> Attempt {
    match wanted as i32 {
        wanted if wanted & W_OK != 0 => Write,
        wanted if wanted & R_OK != 0 => Read,
        _ => Look,
    }
}

pub fn opening(at: At, flags: u64) -> Touch {
    let has = |wanted: c_int| flags as c_int & wanted == wanted;
    let attempt = match () {
        () if has(O_PATH) => Look,
        () if has(O_CREAT | O_EXCL) => Create,
        () if has(O_CREAT) => Save,
        () if has(O_WRONLY) || has(O_RDWR) || has(O_TRUNC) => Write,
        () => Read,
    };
    touch(at, attempt, !has(O_NOFOLLOW) && attempt != Create)
}

/// Otherwise it is the C library's `fstat`.
const fn by_path(argument: u32) -> [Test; 1] {
    [Test::Masked(argument, AT_EMPTY_PATH as u32, 0)]
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    trace(SYS_openat, 295, &[], |[a, path, flags, ..]| Traced::Path(opening(at(a, path), flags))),
    trace(SYS_openat2, 437, &[], |[a, path, how, ..]| Traced::OpenHow(at(a, path), how)),
    trace(SYS_newfstatat, 300, &by_path(3), |[a, path, _, flags, ..]| target(at(a, path), Look, flags)),
    trace(SYS_statx, 383, &by_path(2), |[a, path, flags, ..]| target(at(a, path), Look, flags)),
    trace(SYS_faccessat, 307, &[], |[a, path, wanted, ..]| target(at(a, path), asked(wanted), 0)),
    trace(SYS_faccessat2, 439, &[], |[a, path, wanted, flags, ..]| target(at(a, path), asked(wanted), flags)),
    trace(SYS_readlinkat, 305, &[], |[a, path, ..]| name(at(a, path), Look)),
    trace(SYS_chdir, 12, &[], |[path, ..]| target(cwd(path), Look, 0)),
    trace(SYS_execve, 11, &[], |[path, ..]| Traced::Exec(cwd(path))),
    trace(SYS_execveat, 358, &[], |[a, path, ..]| Traced::Exec(at(a, path))),
    trace(SYS_mkdirat, 296, &[], |[a, path, ..]| name(at(a, path), Create)),
    trace(SYS_mknodat, 297, &[], |[a, path, ..]| name(at(a, path), Create)),
    trace(SYS_symlinkat, 304, &[], |[_, a, path, ..]| name(at(a, path), Create)),
    trace(SYS_linkat, 303, &[], |[a, from, b, to, ..]| link(at(a, from), at(b, to))),
    trace(SYS_unlinkat, 301, &[], |[a, path, ..]| name(at(a, path), Remove)),
    trace(RENAMEAT, 302, &[], |[a, from, b, to, ..]| rename(at(a, from), at(b, to))),
    trace(SYS_renameat2, 353, &[], |[a, from, b, to, ..]| rename(at(a, from), at(b, to))),
    trace(SYS_truncate, 92, &[], |[path, ..]| target(cwd(path), Write, 0)),
    trace(SYS_fchmodat, 306, &[], |[a, path, ..]| target(at(a, path), Write, 0)),
    trace(SYS_utimensat, 320, &[], |[a, path, _, flags, ..]| target(at(a, path), Write, flags)),
    trace(SYS_connect, 362, &[], |arguments| Traced::Connect(endpoint(arguments))),
    trace(SYS_socket, 359, &[Test::Is(0, AF_INET as u32), Test::Masked(1, 0xf, SOCK_DGRAM as u32)], |_| Traced::Datagrams),
    trace(SYS_bind, 361, &[], |arguments| Traced::Bind(endpoint(arguments))),
];

#[cfg(not(target_arch = "x86_64"))]
pub const X86_ROWS: &[Row] = &[];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub const X86_ROWS: &[Row] = &[
    trace(SYS_open, 5, &[], |[path, flags, ..]| Traced::Path(opening(cwd(path), flags))),
    trace(SYS_creat, 8, &[], |[path, ..]| target(cwd(path), Save, 0)),
    trace(SYS_stat, 195, &[], |[path, ..]| target(cwd(path), Look, 0)),
    trace(SYS_lstat, 196, &[], |[path, ..]| name(cwd(path), Look)),
    trace(SYS_access, 33, &[], |[path, wanted, ..]| target(cwd(path), asked(wanted), 0)),
    trace(SYS_readlink, 85, &[], |[path, ..]| name(cwd(path), Look)),
    trace(SYS_mkdir, 39, &[], |[path, ..]| name(cwd(path), Create)),
    trace(SYS_symlink, 83, &[], |[_, path, ..]| name(cwd(path), Create)),
    trace(SYS_link, 9, &[], |[from, to, ..]| link(cwd(from), cwd(to))),
    trace(SYS_unlink, 10, &[], |[path, ..]| name(cwd(path), Remove)),
    trace(SYS_rmdir, 40, &[], |[path, ..]| name(cwd(path), Remove)),
    trace(SYS_rename, 38, &[], |[from, to, ..]| rename(cwd(from), cwd(to))),
    trace(SYS_chmod, 15, &[], |[path, ..]| target(cwd(path), Write, 0)),
];
