//! The proxy and the port relays, between clients and servers that the tests start on loopback.

mod admission;
mod allowlist;
mod bad_input;
mod finish;
mod mutation;
mod plain;
mod ports;
mod support;
mod tunnel;
mod upstream;
