//! Decides whether a certificate is that of the coordinator which the caller means.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tokio_rustls::rustls::client::WebPkiServerVerifier;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{self, CertificateError, DigitallySignedStruct, OtherError, RootCertStore, SignatureScheme};

use super::{Fingerprint, read_or_create, tls_provider};

/// The certificate that a caller expects. But for [`Expected::Account`], one that an authority has signed for the host's
/// name will do as well.
#[derive(Debug)]
pub(super) enum Expected {
    Account(Fingerprint),
    NamedByToken(Fingerprint),
    /// The first that was met at this address, whose fingerprint is in the file.
    Remembered(PathBuf),
    OnlySigned,
}

/// Why a caller has hung up before it sent anything. Trying again will not help.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Distrust {
    #[error("this coordinator needs a token; give --token or --token-file")]
    OtherAccount,
    #[error(
        "the coordinator's certificate ({0}) is not the one that the token names; check the address, \
         or ask its admin for a new token, or for the certificate to give to --tls-ca"
    )]
    NotOfToken(Fingerprint),
    #[error(
        "the coordinator's certificate ({0}) is not the one that was first met at this address; \
         if the coordinator prints this fingerprint when it starts, delete {file} and try again",
        file = .1.display()
    )]
    Changed(Fingerprint, PathBuf),
    #[error(
        "cannot remember the coordinator's certificate in {file}: {1}; \
         give another --data-dir, or a token from `opposition token create`",
        file = .0.display()
    )]
    CannotRemember(PathBuf, String),
    #[error(
        "the coordinator's certificate is not signed for this address ({0}); give its authority to --tls-ca, \
         or leave out https:// and --tls-ca if the coordinator has made the certificate itself"
    )]
    Unsigned(String),
    #[error("what answers at this address does not speak TLS; check the port, or upgrade the coordinator")]
    NoTls,
}

impl Distrust {
    /// The one among the causes of `error`.
    pub fn causing(error: &(dyn Error + 'static)) -> Option<Self> {
        std::iter::successors(Some(error), |&error| error.source()).find_map(|cause| {
            if let Some(distrust) = cause.downcast_ref::<Self>() {
                return Some(distrust.clone());
            }
            match cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref()? {
                rustls::Error::InvalidCertificate(CertificateError::Other(other)) => other.0.downcast_ref().cloned(),
                rustls::Error::InvalidMessage(rustls::InvalidMessage::InvalidContentType) => Some(Self::NoTls),
                _ => None,
            }
        })
    }
}

#[derive(Debug)]
pub(super) struct Verifier {
    expected: Expected,
    /// Those that the user has given, besides the system's.
    own_authorities: RootCertStore,
    /// Reading the system's takes time, and most fleets never need them. `None` where there are no authorities at all.
    by_authorities: OnceLock<Option<Arc<WebPkiServerVerifier>>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(crate) fn new(expected: Expected, own_authorities: RootCertStore) -> Self {
        let algorithms = tls_provider().signature_verification_algorithms;
        Self { expected, own_authorities, by_authorities: OnceLock::new(), algorithms }
    }

    fn by_authorities(&self) -> Option<&WebPkiServerVerifier> {
        let build = || {
            let mut authorities = self.own_authorities.clone();
            authorities.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            WebPkiServerVerifier::builder_with_provider(authorities.into(), tls_provider()).build().ok()
        };
        self.by_authorities.get_or_init(build).as_deref()
    }

    fn judge(&self, shown: Fingerprint, check_signed: impl Fn() -> Result<(), String>) -> Result<(), Distrust> {
        let unless_signed = |distrust| check_signed().map_err(|_| distrust);
        match &self.expected {
            Expected::Account(expected) | Expected::NamedByToken(expected) if shown == *expected => Ok(()),
            Expected::Account(_) => Err(Distrust::OtherAccount),
            Expected::NamedByToken(_) => unless_signed(Distrust::NotOfToken(shown)),
            // A signed certificate is remembered too, or an unsigned one could later pass for the first.
            Expected::Remembered(file) => require_first_met(file, shown).or_else(unless_signed),
            Expected::OnlySigned => check_signed().map_err(Distrust::Unsigned),
        }
    }
}

fn require_first_met(file: &Path, shown: Fingerprint) -> Result<(), Distrust> {
    let first = read_or_create(file, || format!("{shown}\n"))
        .map_err(|error| Distrust::CannotRemember(file.to_owned(), error.to_string()))?;
    if first.trim().parse() == Ok(shown) { Ok(()) } else { Err(Distrust::Changed(shown, file.to_owned())) }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let check_signed = || {
            let verifier = self.by_authorities().ok_or("this system knows no authority")?;
            let verified = verifier.verify_server_cert(certificate, intermediates, host, ocsp_response, now);
            verified.map(drop).map_err(|error| error.to_string())
        };
        match self.judge(Fingerprint::of(certificate), check_signed) {
            Ok(()) => Ok(ServerCertVerified::assertion()),
            Err(distrust) => Err(CertificateError::Other(OtherError(Arc::new(distrust))).into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(verifier: &Verifier, certificate: u8, is_signed: bool) -> bool {
        verifier.judge(Fingerprint::of(&[certificate]), || is_signed.then_some(()).ok_or_else(String::new)).is_ok()
    }

    #[test]
    fn an_authority_stands_in_for_a_tokens_certificate_but_not_for_the_accounts() {
        let outcomes = |expected| {
            let verifier = Verifier::new(expected, RootCertStore::empty());
            [(1, false), (2, true), (2, false)]
                .map(|(certificate, is_signed)| accepts(&verifier, certificate, is_signed))
        };
        assert_eq!(outcomes(Expected::Account(Fingerprint::of(&[1]))), [true, false, false]);
        assert_eq!(outcomes(Expected::NamedByToken(Fingerprint::of(&[1]))), [true, true, false]);
        assert_eq!(outcomes(Expected::OnlySigned), [false, true, false]);
    }

    #[test]
    fn after_any_history_only_the_first_certificate_passes_unsigned() {
        let folder = tempfile::tempdir().unwrap();
        // Each history is three meetings, of two bits each: which certificate, and whether it is signed.
        for history in 0..64u8 {
            let file = folder.path().join(history.to_string());
            for meeting in [history, history >> 2, history >> 4] {
                let (certificate, is_signed) = (meeting & 1, meeting & 2 != 0);
                let verifier = Verifier::new(Expected::Remembered(file.clone()), RootCertStore::empty());
                assert_eq!(accepts(&verifier, certificate, is_signed), is_signed || certificate == history & 1);
            }
        }
    }
}
