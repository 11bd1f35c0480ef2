//! A component's bytes, and what can be read from them without running or compiling it.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};
use wasmparser::{Chunk, Parser, Payload};

use crate::{EmbeddedCode, Error, Recorder};

/// The bytes of a component with their SHA-256 digest. Clones share the bytes.
#[derive(Clone)]
pub struct Source {
    bytes: Arc<Cow<'static, [u8]>>,
    digest: String,
    code: Option<EmbeddedCode>,
    pub(crate) peak_memory: Arc<AtomicUsize>,
    /// Records what its instances do, once it is started.
    pub recorder: Arc<Recorder>,
}

/// The names of a component's imports and exports.
#[derive(Default)]
pub struct Interfaces {
    /// What it asks for.
    pub imports: Vec<String>,
    /// What it offers.
    pub exports: Vec<String>,
}

impl Source {
    /// Takes bytes from outside the binary, and hashes them.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            digest: format!("{:x}", Sha256::digest(&bytes)),
            bytes: Arc::new(bytes.into()),
            code: None,
            peak_memory: Arc::default(),
            recorder: Arc::default(),
        }
    }

    /// Takes bytes from the binary, with the digest and the code that its build made of them. The
    /// code is run unchecked.
    pub fn embedded(bytes: &'static [u8], digest: &'static str, code: EmbeddedCode) -> Self {
        Self {
            bytes: Arc::new(bytes.into()),
            digest: digest.to_owned(),
            code: Some(code),
            peak_memory: Arc::default(),
            recorder: Arc::default(),
        }
    }

    /// The code that runs for a built-in component. None for any other.
    pub fn native_code(&self) -> Option<&'static [u8]> {
        self.code.map(|code| &code.0)
    }

    pub(crate) fn embedded_code(&self) -> Option<EmbeddedCode> {
        self.code
    }

    /// The SHA-256 digest, in lower-case hexadecimal.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The most bytes of memory that any instance of it has asked for so far.
    pub fn peak_memory(&self) -> usize {
        self.peak_memory.load(Ordering::Relaxed)
    }

    /// The bytes that the digest is of.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The content of the custom section `name`, in the component or in a module inside it.
    ///
    /// # Errors
    /// If the bytes are no component, or hold no such section, or hold two: a reviewer and the
    /// host must not be able to read different ones.
    pub fn custom_section(&self, name: &str) -> Result<&[u8], Error> {
        let mut found = Vec::new();
        self.walk(|payload, _| {
            if let Payload::CustomSection(section) = payload {
                found.extend((section.name() == name).then(|| section.data()));
            }
            Ok(())
        })?;
        match found[..] {
            [only] => Ok(only),
            [] => Err(Error::load(format!("it has no `{name}` section"))),
            _ => Err(Error::load(format!("it has two `{name}` sections"))),
        }
    }

    /// What the component really imports and exports, whatever it says of itself.
    ///
    /// # Errors
    /// If the bytes are not a component.
    pub fn interfaces(&self) -> Result<Interfaces, Error> {
        let mut found = Interfaces::default();
        self.walk(|payload, is_outermost| match payload {
            Payload::ComponentImportSection(imports) if is_outermost => imports
                .into_iter()
                .try_for_each(|import| import.map(|import| found.imports.push(import.name.name.into()))),
            Payload::ComponentExportSection(exports) if is_outermost => exports
                .into_iter()
                .try_for_each(|export| export.map(|export| found.exports.push(export.name.name.into()))),
            _ => Ok(()),
        })?;
        Ok(found)
    }

    /// Visits each section but the code, and says whether it is the outermost component's.
    fn walk<'s>(&'s self, mut visit: impl FnMut(Payload<'s>, bool) -> wasmparser::Result<()>) -> Result<(), Error> {
        let mut rest = self.bytes();
        if !Parser::is_component(rest) {
            return Err(Error::load("it is not a WebAssembly component"));
        }
        let mut parsers = vec![Parser::new(0)];
        while let Some(parser) = parsers.last_mut() {
            let Chunk::Parsed { consumed, payload } = parser.parse(rest, true).map_err(Error::load)? else {
                return Err(Error::load("it is cut short"));
            };
            rest = &rest[consumed..];
            match payload {
                // The code is most of the bytes, and holds no sections.
                Payload::CodeSectionStart { size, .. } => {
                    parser.skip_section();
                    rest = rest.get(size as usize..).ok_or_else(|| Error::load("it is cut short"))?;
                }
                Payload::ModuleSection { parser, .. } | Payload::ComponentSection { parser, .. } => {
                    parsers.push(parser);
                }
                Payload::End(_) => drop(parsers.pop()),
                other => visit(other, parsers.len() == 1).map_err(Error::load)?,
            }
        }
        Ok(())
    }
}
