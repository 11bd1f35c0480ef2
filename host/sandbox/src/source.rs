//! A component's bytes, and what can be read from them without running or compiling it.

use std::borrow::Cow;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use wasmparser::{Chunk, Parser, Payload};

use crate::Error;

/// The bytes of a component with their SHA-256 digest. Clones share the bytes.
#[derive(Clone)]
pub struct Source {
    bytes: Arc<Cow<'static, [u8]>>,
    digest: String,
}

impl Source {
    /// Takes bytes from outside the binary, and hashes them.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { digest: format!("{:x}", Sha256::digest(&bytes)), bytes: Arc::new(bytes.into()) }
    }

    /// Takes bytes from the binary, with the digest computed when it was built.
    pub fn embedded(bytes: &'static [u8], digest: &'static str) -> Self {
        Self { bytes: Arc::new(bytes.into()), digest: digest.to_owned() }
    }

    /// The SHA-256 digest, in lower-case hexadecimal.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The content of the custom section `name`, in the component or in a module inside it.
    ///
    /// # Errors
    /// If the bytes are no component, or hold no such section, or hold two: a reviewer and the
    /// host must not be able to read different ones.
    pub fn custom_section(&self, name: &str) -> Result<&[u8], Error> {
        let mut rest = self.bytes();
        if !Parser::is_component(rest) {
            return Err(Error::load("it is not a WebAssembly component"));
        }
        let mut found = Vec::new();
        let mut parsers = vec![Parser::new(0)];
        while let Some(parser) = parsers.last_mut() {
            let Chunk::Parsed { consumed, payload } = parser.parse(rest, true).map_err(Error::load)? else {
                return Err(Error::load("it is cut short"));
            };
            rest = &rest[consumed..];
            match payload {
                Payload::CustomSection(section) if section.name() == name => found.push(section.data()),
                // The code is most of the bytes, and holds no sections.
                Payload::CodeSectionStart { size, .. } => {
                    parser.skip_section();
                    rest = rest.get(size as usize..).ok_or_else(|| Error::load("it is cut short"))?;
                }
                Payload::ModuleSection { parser, .. } | Payload::ComponentSection { parser, .. } => {
                    parsers.push(parser);
                }
                Payload::End(_) => drop(parsers.pop()),
                _ => {}
            }
        }
        match found[..] {
            [only] => Ok(only),
            [] => Err(Error::load(format!("it has no `{name}` section"))),
            _ => Err(Error::load(format!("it has two `{name}` sections"))),
        }
    }
}
