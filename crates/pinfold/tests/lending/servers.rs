//! Which servers are believed.

use crate::lab::Lab;
use crate::support::certificates::AUTHORITY;

/// Each of the last three has one fault, and is among the authorities all the same.
const SELF_SIGNED: &str = "
    sign() { openssl req -x509 -key server.key -days 2 -subj /CN=$1 -addext subjectAltName=DNS:$2 -out $1.pem; } &&
    sign stranger near.test && sign own near.test && sign misnamed far.test && sign old near.test &&
    openssl x509 -in old.pem -signkey server.key -days -1 -out expired.pem &&
    cat own.pem misnamed.pem expired.pem >> authority.pem";

#[test]
fn only_a_server_whose_certificate_the_user_trusts_gets_the_secret() {
    let lab = Lab::with(SELF_SIGNED, &["own", "stranger", "misnamed", "expired"]);
    let ask = |port: &u16| {
        let host = format!("near.test:{port}");
        // The client inside cannot switch the proxy's check off.
        lab.run_for(&host, &[], &format!("curl --insecure https://{host}"))
    };
    ask(&lab.more[0]).carries(&[true]).prints("hello");
    for (port, cause) in lab.more[1..].iter().zip(["UnknownIssuer", "not valid for name", "xpired"]) {
        ask(port).carries(&[]).tells(&[cause, "SSL_CERT_FILE"]);
    }
}

#[test]
fn an_authority_counts_wherever_one_of_the_users_tools_names_it() {
    let mut lab = Lab::new();
    lab.world.variables.remove(std::ffi::OsStr::new("CURL_CA_BUNDLE"));
    lab.run(&[], "curl $lent").carries(&[]).tells(&["UnknownIssuer"]);
    let (file, text) = (lab.world.path(AUTHORITY), lab.world.read(AUTHORITY).replace('\n', "\\n"));
    for (settings, text) in [
        ("~/.gitconfig", format!("[http]\nsslCAInfo = {AUTHORITY}\n")),
        ("~/.npmrc", format!("cafile={AUTHORITY}\n")),
        ("~/.npmrc", format!("ca=\"{text}\"\n")),
        ("~/.config/pip/pip.conf", format!("[global]\ncert = {}\n", file.display())),
        ("~/.cargo/config.toml", format!("[http]\ncainfo = {file:?}\n")),
    ] {
        lab.world.write(settings, text);
        lab.run(&[], "curl $lent $other").carries(&[true, false]).prints("hello\nhello");
        lab.world.write(settings, "");
    }
    for (host, is_for_it) in [(lab.lent.clone(), true), (lab.other.clone(), false)] {
        for (settings, text) in [
            ("~/.gitconfig", format!("[http \"https://{host}/\"]\nsslCAInfo = {AUTHORITY}\n")),
            ("~/.npmrc", format!("//{host}/:cafile={AUTHORITY}\n")),
        ] {
            lab.world.write(settings, text);
            lab.run(&[], "curl $lent").carries(&[true][..usize::from(is_for_it)]).succeeds();
            lab.world.write(settings, "");
        }
    }
    lab.world.set("AWS_CA_BUNDLE", &file);
    lab.run(&[], "curl $lent").carries(&[true]).succeeds();
    lab.world.set("AWS_CA_BUNDLE", "");
    let folder = lab.world.path("~/certificates");
    lab.world.set("SSL_CERT_DIR", folder);
    lab.run(&[], "curl $lent && ! grep PRIVATE $SSL_CERT_FILE").carries(&[true]).prints("hello");
}

#[test]
fn an_authority_that_a_run_could_have_written_earns_no_server_the_secret() {
    let mut lab = Lab::new();
    let in_project = lab.world.write("authority.pem", lab.world.read(AUTHORITY));
    lab.world.set("CURL_CA_BUNDLE", in_project);
    lab.run(&[], "curl $lent $other")
        .carries(&[false])
        .tells(&["UnknownIssuer", "hello"])
        .says("review --trust");
    lab.world.pinfold(&["review", "--trust", "."]).succeeds();
    lab.run(&[], "curl $lent").carries(&[true]).is_quiet();
}
