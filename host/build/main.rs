//! Embeds the components, the demo's logs and the SDK, and chooses how the binary is linked.

mod guests;
mod incident;
mod kit;
mod static_pie;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() {
    if let Err(error) = guests::embed()
        .and_then(|()| incident::embed())
        .and_then(|()| kit::embed())
        .and_then(|()| static_pie::link_if_possible())
    {
        println!("cargo::error={error}");
    }
}
