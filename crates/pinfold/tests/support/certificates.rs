//! A certificate authority of the test's own.

use std::path::PathBuf;

use super::World;

/// Where [`World::certify`] puts the authority.
pub const AUTHORITY: &str = "~/certificates/authority.pem";

impl World {
    /// Returns a server's certificate and key. `names` is a list such as `DNS:a.test,IP:127.0.0.1`.
    pub fn certify(&self, names: &str) -> [PathBuf; 2] {
        let make = format!(
            "mkdir ~/certificates && cd ~/certificates &&
            new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2' &&
            $new -subj /CN=authority.test -addext keyUsage=keyCertSign -keyout authority.key -out authority.pem &&
            $new -subj /CN=server.test -addext subjectAltName={names} -addext basicConstraints=CA:FALSE \
                -CA authority.pem -CAkey authority.key -keyout server.key -out server.pem"
        );
        self.outside(&make).succeeds();
        ["pem", "key"].map(|kind| self.path(format!("~/certificates/server.{kind}")))
    }
}
