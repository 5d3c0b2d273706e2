//! The rules that name no file of the user's. `docs/macos.md` gives their sources.

use super::rule::{Filter, Section, allow, allow_by_default, deny, deny_by_default, named};

const OWN_PROCESSES: [Filter; 2] = [Filter::Plain("(target self)"), Filter::Plain("(target same-sandbox)")];

/// A list, since with all of them `kern.procargs2` would give away the variables of outside processes.
const SYSCTLS: &str = "\
    kern.argmax kern.bootargs kern.boottime kern.hostname kern.hv_vmm_present kern.maxfiles kern.maxfilesperproc \
    kern.maxproc kern.ngroups kern.osproductversion kern.osrelease kern.ostype kern.osvariant_status kern.osversion \
    kern.secure_kernel kern.tcsm_available kern.tcsm_enable kern.usrstack64 kern.version machdep.ptrauth_enabled \
    security.mac.lockdown_mode_state sysctl.proc_cputype sysctl.proc_translated vm.loadavg";
const SYSCTL_PREFIXES: &str = "hw. kern.proc.pgrp. kern.proc.pid. machdep.cpu.";

/// The preferences daemon is left out: it would read files in home for the command.
const SERVICES: &str = "\
    com.apple.FSEvents com.apple.PowerManagement.control com.apple.bsd.dirhelper com.apple.logd \
    com.apple.system.logger com.apple.system.notification_center com.apple.system.opendirectoryd.libinfo \
    com.apple.system.opendirectoryd.membership";
const KEYCHAIN_SERVICES: &str = "\
    com.apple.secd com.apple.security.agent com.apple.security.authhost com.apple.securityd.xpc com.apple.trustd";

pub(super) fn processes() -> Section {
    let rules = [
        // `(deny default)` leaves these allowed.
        deny_by_default("process-info* nvram* iokit-get-properties"),
        allow_by_default("process-fork"),
        allow("process-info*", OWN_PROCESSES),
        allow("signal", OWN_PROCESSES),
        allow("mach-priv-task-port", [Filter::Plain("(target same-sandbox)")]),
        allow_by_default("ipc-posix-sem"),
        // Python's shared memory. The names are the whole host's, so no others are opened.
        allow("ipc-posix-shm*", named("ipc-posix-name-prefix", "/psm_")),
    ];
    Section::new("Processes", rules)
}

pub(super) fn system() -> Section {
    let rules = [
        allow(
            "sysctl-read",
            named("sysctl-name", SYSCTLS).chain(named("sysctl-name-prefix", SYSCTL_PREFIXES)),
        ),
        // Java and V8 ask about the processor in a way that counts as writing.
        allow("sysctl-write", named("sysctl-name", "kern.grade_cputype kern.tcsm_enable")),
        allow("iokit-open", named("iokit-registry-entry-class", "RootDomainUserClient")),
        allow("mach-lookup", named("global-name", SERVICES)),
        allow("ipc-posix-shm-read-data", named("ipc-posix-name", "apple.shm.notification_center")),
        allow_by_default("pseudo-tty"),
        // A tool that searches upwards for its settings must hear that there are none, and not that it may not look.
        allow_by_default("file-test-existence"),
    ];
    Section::new("The system", rules)
}

pub(super) fn keychain() -> Section {
    let operations = "ipc-posix-shm-read-data ipc-posix-shm-write-create ipc-posix-shm-write-data";
    let rules = [
        allow("mach-lookup", named("global-name", KEYCHAIN_SERVICES)),
        allow(operations, named("ipc-posix-name", "com.apple.AppleDatabaseChanged")),
    ];
    Section::new("The keychain", rules)
}

/// It comes last, so that no grant undoes it.
pub(super) fn ways_out() -> Section {
    let rules = [
        // What these start runs unconfined.
        deny_by_default("lsopen appleevent-send job-creation"),
        deny("mach-lookup", [Filter::Named("xpc-service-name-prefix", "")]),
        // TIOCSTI, a name that macOS 14 does not know here.
        deny("file-ioctl", [Filter::Plain("(ioctl-command 2147578994)")]),
        // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a descriptor that is open for reading.
        deny("system-fcntl", [Filter::Plain("(fcntl-command 80 110)")]),
        // One call clones a whole folder, with what is hidden in it.
        deny("file-clone", [Filter::Plain("(vnode-type DIRECTORY)")]),
    ];
    Section::new("Ways out", rules)
}
