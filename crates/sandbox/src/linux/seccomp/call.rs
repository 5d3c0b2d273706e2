//! A system call that has come to the listener, in one form for all of its variants. Each `u64` is an address in
//! the caller's memory, or a length.

/// A path, and the descriptor that it starts from.
#[derive(Clone, Copy, Debug)]
pub struct At {
    pub folder: i32,
    /// Null for the descriptor's own file.
    pub path: u64,
}

/// A socket, and a `sockaddr` for it.
#[derive(Clone, Copy, Debug)]
pub struct Endpoint {
    pub fd: i32,
    pub address: u64,
    pub length: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Call {
    Exec {
        program: At,
        arguments: u64,
    },
    Open {
        at: At,
        flags: u32,
        mode: u32,
    },
    MakeFolder {
        at: At,
        mode: u32,
    },
    Remove {
        at: At,
        is_folder: bool,
    },
    Rename {
        from: At,
        to: At,
        flags: u32,
    },
    Link {
        from: At,
        to: At,
    },
    Symlink {
        text: u64,
        at: At,
    },
    /// `access`, or with `F_OK` any of the `stat` calls.
    Look {
        at: At,
        wanted: u32,
    },
    /// With `is_list`, the data is that many `iovec`s.
    Write {
        fd: i32,
        data: u64,
        length: u64,
        is_list: bool,
    },
    /// `flags` are the `AT_` ones.
    Change {
        at: At,
        flags: u32,
        change: Change,
    },
    /// For IPv4 or IPv6. `kind` holds the flags too.
    Socket {
        family: i32,
        kind: i32,
        protocol: i32,
    },
    /// `socketpair` for unix datagrams. `numbers` is where the two descriptors are to be written.
    DatagramPair {
        kind: i32,
        numbers: u64,
    },
    Bind(Endpoint),
    Connect(Endpoint),
    /// `sigaction` for SIGCHLD.
    ChildHandler {
        action: u64,
    },
    /// `kill`, whose target may be a group.
    Signal {
        target: i32,
        signal: i32,
    },
    /// Any other call that acts on a process, a thread or a group by its number.
    Reach {
        target: i32,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Mode(u32),
    Owner(u32, u32),
    Times(u64, Times),
    Length(u64),
}

/// What the two times are counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Times {
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Seconds,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Microseconds,
    Nanoseconds,
}
