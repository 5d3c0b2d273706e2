//! Only the run can use its proxy.

use std::net::{SocketAddr, TcpListener, TcpStream};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pinfold_proxy::{Admission, Door, Expected, Settings};
use rustix::net::{self, AddressFamily, SocketType, sockopt};

use crate::support::{Peer, Proxy, Server, allowing, connect, get};

/// Another socket can have the same address.
fn bound_to(address: SocketAddr) -> TcpStream {
    let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    sockopt::set_socket_reuseport(&socket, true).unwrap();
    net::bind(&socket, &address).unwrap();
    socket.into()
}

#[test]
fn an_expected_address_admits_one_connection_and_no_other_is_heard() {
    let (server, expected) = (Server::new(), Expected::default());
    let start = |listener| {
        let admission = Admission::Expected(expected.clone());
        Proxy::at(listener, Door::Proxy, Settings { admission, ..allowing(&[&server]) })
    };
    let ask_from = |socket: TcpStream| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        net::connect(&socket, &listener.local_addr().unwrap()).unwrap();
        let client = Peer::new(socket);
        client.send(connect(&server));
        (client, start(listener))
    };
    let anywhere = "127.0.0.1:0".parse().unwrap();
    let (stranger, own) = (bound_to(anywhere), bound_to(anywhere));
    let source = own.local_addr().unwrap();
    // A socket for both families names its source so.
    expected.add(format!("[::ffff:127.0.0.1]:{}", source.port()).parse().unwrap());

    let (mut client, _proxy) = ask_from(stranger);
    assert_eq!(client.rest_or_reset(), b"");
    let (mut admitted, _proxy) = ask_from(own);
    assert_eq!(admitted.head().status(), 200);
    admitted.assert_joined_to(&mut server.accept());
    let (mut client, _proxy) = ask_from(bound_to(source));
    assert_eq!(client.rest_or_reset(), b"");
    server.assert_unvisited();
}

fn with_login(request: &str, login: &str) -> String {
    request.replacen("\r\n", &format!("\r\nProxy-Authorization: Basic {}\r\n", STANDARD.encode(login)), 1)
}

fn with_password(server: &Server) -> Proxy {
    Proxy::start(Settings { admission: Admission::Password("DUMMY".into()), ..allowing(&[server]) })
}

#[test]
fn without_the_password_nothing_is_dialled_or_told() {
    let server = Server::new();
    let proxy = with_password(&server);
    for request in [get(&server), connect(&server), get("refused.test")] {
        let wrong = ["pinfold:", "pinfold:DUMM", "pinfold:DUMMY2", "other:DUMMY"];
        for request in wrong.map(|login| with_login(&request, login)).iter().chain([&request]) {
            let head = proxy.ask(request).head();
            assert_eq!(head.status(), 407, "{request}");
            assert_eq!(head.values("proxy-authenticate"), ["Basic realm=\"pinfold\""]);
        }
    }
    server.assert_unvisited();
    assert_eq!(proxy.refusals(), []);
    assert_eq!(proxy.ask(with_login(&connect(&server), "pinfold:DUMMY")).head().status(), 200);
}

#[test]
fn the_password_counts_for_one_request_and_never_reaches_the_server() {
    let server = Server::new();
    let proxy = with_password(&server);
    let mut client = proxy.ask(with_login(&get(&server), "pinfold:DUMMY") + &get(&server));
    assert_eq!(server.answer().0.values("proxy-authorization"), [""; 0]);
    assert_eq!([client.reply().0, client.reply().0], [200, 407]);
    server.assert_unvisited();
}
