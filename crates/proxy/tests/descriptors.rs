//! It counts the descriptors of its process, and so shares that with no other test.

#[expect(dead_code, unused_imports)]
#[path = "proxy/support/mod.rs"]
mod support;

use support::{Proxy, Server, allowing};

#[test]
fn a_flood_over_the_limit_leaves_the_supervisor_its_descriptors() {
    let server = Server::new();
    let mut settings = allowing(&[&server]);
    settings.limits.connections = 1;
    let proxy = Proxy::start(settings);
    let (mut client, mut far) = proxy.tunnel(&server);
    let open = || std::fs::read_dir("/dev/fd").unwrap().count();
    let before = open();

    let flood = [(); 120].map(|()| {
        let mut surplus = proxy.ask("");
        assert!(surplus.rest().starts_with(b"HTTP/1.1 503 "));
        surplus
    });
    let held = open() - before - flood.len();
    assert!(held <= 64, "{held}");
    client.assert_joined_to(&mut far);
}
