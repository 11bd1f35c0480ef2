//! A policy that imports sockets. It must be refused before it runs.

use subwarden_sdk::{Call, Effect, Failure, Nothing, Policy};

subwarden_sdk::export_policy!(Dialer);

pub struct Dialer;

impl Policy for Dialer {
    type Settings = Nothing;
    type State = Nothing;

    fn decide(_: &Call<Nothing>, _: &Nothing) -> Result<Vec<Effect>, Failure> {
        let bound = std::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0));
        Ok(vec![Effect::warn("ran", format!("{bound:?}"))])
    }
}
