//! Reads any bytes as a request's target, and connects to nothing. From the repository's root:
//!
//! ```sh
//! RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none --debug-assertions request -- \
//!     -dict=fuzz/host.dict -max_total_time=60 -timeout=5
//! ```
#![no_main]

use hyper::Uri;
use pinfold_proxy::request::destination;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(target) = Uri::try_from(bytes) else { return };
    for is_tunnel in [false, true] {
        match destination(&target, is_tunnel) {
            Ok(to) => {
                // hyper's own reading is the second opinion.
                assert_eq!(target.host().unwrap().parse().as_ref(), Ok(&to.host));
                assert_eq!(target.port_u16().or((!is_tunnel).then_some(80)), Some(to.port));
                let passed_on = if is_tunnel { to.to_string() } else { format!("http://{to}/") };
                assert_eq!(destination(&passed_on.parse().unwrap(), is_tunnel).unwrap(), to);
            }
            // It goes into a status line.
            Err(why) => assert!(why.to_string().bytes().all(|byte| matches!(byte, b' '..=b'~'))),
        }
    }
});
