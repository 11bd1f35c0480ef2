//! A publisher's key, in the formats of cosign. `clients::distribution` uses cosign itself.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING as ALGORITHM, EcdsaKeyPair, KeyPair};

use super::User;

pub struct Publisher(EcdsaKeyPair);

impl Publisher {
    pub fn new() -> Self {
        let secret = EcdsaKeyPair::generate_pkcs8(&ALGORITHM, &SystemRandom::new()).unwrap();
        Self(EcdsaKeyPair::from_pkcs8(&ALGORITHM, secret.as_ref(), &SystemRandom::new()).unwrap())
    }

    /// The public key in Base64, as a lock file has it.
    pub fn key(&self) -> String {
        let prefix = BASE64_STANDARD.decode("MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgA=").unwrap();
        BASE64_STANDARD.encode([&prefix, self.0.public_key().as_ref()].concat())
    }

    pub fn signature(&self, bytes: &[u8]) -> String {
        BASE64_STANDARD.encode(self.0.sign(&SystemRandom::new(), bytes).unwrap())
    }

    pub fn list_as(&self, user: &User, name: &str) {
        user.put("key.pub", format!("-----BEGIN PUBLIC KEY-----\r\n{}\r\n-----END PUBLIC KEY-----\r\n", self.key()));
        user.plugin(&format!("publisher add {name} key.pub")).assert_fine();
    }

    /// Writes `new.wasm` and `new.sig` into the user's project.
    pub fn release(&self, user: &User, component: &[u8]) {
        user.put("new.wasm", component);
        user.put("new.sig", self.signature(component));
    }
}
