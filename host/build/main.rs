//! Embeds the components with their native code, the demo's logs and the SDK.

mod built_ins;
mod cargo;
mod incident;
mod kit;
mod precompiler;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() {
    if let Err(error) = built_ins::embed().and_then(|()| incident::embed()).and_then(|()| kit::embed()) {
        println!("cargo::error={error}");
    }
}
