//! The certificates that a listener shows.

use std::error::Error;
use std::sync::Arc;

use opposition_proto::{Account, Identity, tls_provider};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::{ClientHello, ResolvesServerCert};
use tokio_rustls::rustls::sign::CertifiedKey;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone, Debug)]
pub(crate) struct Certificates {
    usual: Arc<CertifiedKey>,
    of_account: Option<Arc<CertifiedKey>>,
}

impl Certificates {
    /// Takes a certificate chain and its key, in PEM.
    pub(crate) fn from_pem(chain: &[u8], key: &[u8]) -> Result<Self> {
        let chain = CertificateDer::pem_slice_iter(chain).collect::<std::result::Result<_, _>>()?;
        let usual = CertifiedKey::from_der(chain, PrivateKeyDer::from_pem_slice(key)?, &tls_provider())?;
        Ok(Self { usual: Arc::new(usual), of_account: None })
    }

    pub(crate) fn of(identity: &Identity) -> Result<Self> {
        Self::from_pem(identity.pem().as_bytes(), identity.pem().as_bytes())
    }

    /// Shows the account's certificate to the callers that ask for it.
    pub(crate) fn with_account(self, account: &Account) -> Result<Self> {
        Ok(Self { of_account: Some(Self::of(account.identity())?.usual), ..self })
    }

    /// `protocol` is `h2` or `http/1.1`.
    pub(crate) fn acceptor(self, protocol: &str) -> TlsAcceptor {
        let mut config = ServerConfig::builder_with_provider(tls_provider())
            .with_safe_default_protocol_versions()
            .expect("ring has the usual ciphers")
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(self));
        config.alpn_protocols = vec![protocol.into()];
        Arc::new(config).into()
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let of_account = self.of_account.as_ref().filter(|_| hello.server_name() == Some(Account::SERVER_NAME));
        Some(Arc::clone(of_account.unwrap_or(&self.usual)))
    }
}
