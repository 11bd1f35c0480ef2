//! Who signed a component. Keys and signatures are those of `cosign sign-blob`: ECDSA on P-256, over SHA-256.

use std::fmt;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};
use serde::Deserialize;

use crate::Component;
use crate::lock::Lock;

/// The DER of a P-256 key starts with these bytes, and the point on the curve follows.
const KEY_PREFIX: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const POINT_BYTES: usize = 65;

/// The DER of a public key. It is shown and stored in Base64.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicKey(Vec<u8>);

/// The DER of a signature. It is shown and stored in Base64.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Signature(Vec<u8>);

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok()
}

/// From a PEM file's text, or its Base64 alone.
impl TryFrom<String> for PublicKey {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        ensure!(!text.contains("PRIVATE KEY"), "it is a private key; give the public one, such as cosign.pub");
        let der = decode(text.split("-----").nth(2).unwrap_or(&text));
        der.filter(|der| der.strip_prefix(KEY_PREFIX).is_some_and(|point| point.len() == POINT_BYTES))
            .map(Self)
            .context("it is not an ECDSA P-256 public key, as `cosign generate-key-pair` makes")
    }
}

/// From either of cosign's bundles, or the signature's Base64 alone.
impl TryFrom<String> for Signature {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(untagged, rename_all_fields = "camelCase")]
        enum Bundle {
            Sigstore { message_signature: Message },
            Cosign { base64_signature: String },
        }
        #[derive(Deserialize)]
        struct Message {
            signature: String,
        }
        let text = text.trim_start_matches('\u{feff}');
        let der = match serde_json::from_str(text) {
            Ok(Bundle::Sigstore { message_signature }) => decode(&message_signature.signature),
            Ok(Bundle::Cosign { base64_signature }) => decode(&base64_signature),
            Err(_) => decode(text),
        };
        der.filter(|der| der.starts_with(b"\x30")).map(Self).context("it is not a signature from `cosign sign-blob`")
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl PublicKey {
    pub fn has_signed(&self, component: &Component) -> bool {
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, &self.0[KEY_PREFIX.len()..]);
        component.signature().is_some_and(|signature| key.verify(component.source.bytes(), &signature.0).is_ok())
    }
}

pub struct Publisher {
    pub name: String,
    pub key: PublicKey,
    /// The machine's lock file lists it, and not the user's.
    pub is_machines: bool,
}

/// The publishers that the machine and the user list.
#[derive(Default)]
pub struct Publishers {
    pub listed: Vec<Publisher>,
    pub is_required_by_machine: bool,
    pub is_required_by_user: bool,
}

impl Publishers {
    pub(crate) fn of(machines: &Lock, users: &Lock) -> Self {
        let mut listed = Vec::new();
        for (lock, is_machines) in [(machines, true), (users, false)] {
            let publishers = lock.publishers.clone().into_iter();
            listed.extend(publishers.map(|(name, key)| Publisher { name, key, is_machines }));
        }
        Self {
            listed,
            is_required_by_machine: machines.require_publisher,
            is_required_by_user: users.require_publisher,
        }
    }

    /// The machine's publishers are tried first.
    pub fn signer_of(&self, component: &Component) -> Option<&Publisher> {
        self.listed.iter().find(|publisher| publisher.key.has_signed(component))
    }

    /// # Errors
    /// If a publisher is required, and none of those that count has signed the component.
    pub(crate) fn check(&self, component: &Component) -> Result<()> {
        if self.is_required_by_machine {
            let is_signed = self.signer_of(component).is_some_and(|publisher| publisher.is_machines);
            ensure!(is_signed, "this machine's policy requires the signature of one of its publishers");
        } else if self.is_required_by_user {
            ensure!(self.signer_of(component).is_some(), "you require the signature of a listed publisher");
        }
        Ok(())
    }
}
