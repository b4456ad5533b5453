//! A certificate that nobody has signed, and the fingerprint by which it is known instead.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};

/// The SHA-256 of a certificate, which browsers show too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(certificate: &[u8]) -> Self {
        Self(Sha256::digest(certificate).into())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// A self-signed certificate with its private key.
#[derive(Clone)]
pub struct Identity {
    pem: String,
    fingerprint: Fingerprint,
}

impl Identity {
    /// The certificate never expires, since tokens that name it do not.
    pub fn generate() -> Self {
        let key = rcgen::KeyPair::generate().expect("the system has a random generator");
        let mut fields = rcgen::CertificateParams::default();
        fields.distinguished_name.push(rcgen::DnType::CommonName, "opposition coordinator");
        let certificate = fields.self_signed(&key).expect("the fields are valid");
        Self { pem: certificate.pem() + &key.serialize_pem(), fingerprint: Fingerprint::of(certificate.der()) }
    }

    pub fn from_pem(pem: String) -> Result<Self, pem::Error> {
        tokio_rustls::rustls::pki_types::PrivateKeyDer::from_pem_slice(pem.as_bytes())?;
        let fingerprint = Fingerprint::of(&CertificateDer::from_pem_slice(pem.as_bytes())?);
        Ok(Self { pem, fingerprint })
    }

    /// The certificate and the key. It is a secret.
    pub fn pem(&self) -> &str {
        &self.pem
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }
}

#[allow(deprecated, reason = "gRPC and the database use ring too, and its successor would lengthen the build")]
pub fn tls_provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}
