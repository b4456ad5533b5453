//! The client side of a connection to a coordinator, and how each end knows the other.

mod account;
mod identity;
mod token;
mod verifier;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use account::{Account, read_or_create};
pub use identity::{Fingerprint, Identity, tls_provider};
pub use token::token_for;
use tokio_rustls::rustls::RootCertStore;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{self, Channel, ClientTlsConfig, Endpoint, Uri};
use tonic::{Code, Request, Status};
use tower::util::MapErr;
pub use verifier::Distrust;
use verifier::{Expected, Verifier};

use crate::MAX_MESSAGE_BYTES;
use crate::control_client::ControlClient;
use crate::fleet_client::FleetClient;
use crate::protocol::name_protocol;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const KEEPALIVE: Duration = Duration::from_secs(10);
/// Within [`Trust::data_folder`]. It has a file for each address.
const KNOWN_COORDINATORS: &str = "known-coordinators-v1";

pub type Connection = InterceptedService<MapErr<Channel, fn(transport::Error) -> Status>, Bearer>;

/// Where a coordinator is, how to recognise it, and the token to show it.
#[derive(Clone)]
pub struct Address {
    as_written: String,
    endpoint: Endpoint,
    bearer: Bearer,
}

/// What a caller has, besides its token, to recognise a coordinator by.
#[derive(Default)]
pub struct Trust {
    /// Certificates in PEM, which count as authorities besides the system's.
    pub authorities: Option<Vec<u8>>,
    /// Where the first certificate at an address is remembered, if the token names none.
    pub data_folder: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("`{0}` is not a coordinator's address; write it as HOST:PORT")]
    Url(String),
    #[error("the token must be one line of printable ASCII")]
    Token,
    #[error("the token is damaged: it should end in 64 hexadecimal digits; copy it again, whole")]
    DamagedToken,
    #[error("TLS cannot be set up: {0}")]
    Tls(String),
}

/// What an address begins with.
#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Unstated,
    Http,
    Https,
}

impl Address {
    /// Like [`Address::with_trust`], for a caller that remembers nothing.
    pub fn new(url: &str, token: Option<&str>) -> Result<Self, AddressError> {
        Self::with_trust(url, token, &Trust::default())
    }

    /// `HOST:PORT` means TLS. So does `https://HOST:PORT`, which takes no certificate just for being the first.
    /// Only `http://HOST:PORT` is plain.
    pub fn with_trust(url: &str, token: Option<&str>, trust: &Trust) -> Result<Self, AddressError> {
        let (scheme, host_and_port) = split(url)?;
        if scheme == Scheme::Http {
            if trust.authorities.is_some() {
                return Err(AddressError::Tls(format!("{url} does not use it; leave out http://, or --tls-ca")));
            }
            return Self::parse(url, &format!("http://{host_and_port}"), token);
        }
        let named = token.map(token::certificate_named_by).transpose().map_err(|_| AddressError::DamagedToken)?;
        let may_remember = scheme == Scheme::Unstated && trust.authorities.is_none();
        let expected = match (named.flatten(), &trust.data_folder) {
            (Some(certificate), _) => Expected::NamedByToken(certificate),
            (None, Some(folder)) if may_remember => Expected::Remembered(memory_of(host_and_port, folder)),
            (None, _) => Expected::OnlySigned,
        };
        let authorities = trust.authorities.as_deref().map_or(Ok(RootCertStore::empty()), read_authorities)?;
        Self::parse(url, &format!("https://{host_and_port}"), token)?
            .encrypted(ClientTlsConfig::new(), Verifier::new(expected, authorities))
    }

    /// For a caller without a token, which only a coordinator of the same account lets in. It always means TLS.
    pub fn of_own_account(url: &str, account: &Account) -> Result<Self, AddressError> {
        let (_, host_and_port) = split(url)?;
        let verifier = Verifier::new(Expected::Account(account.identity().fingerprint()), RootCertStore::empty());
        Self::parse(url, &format!("https://{host_and_port}"), Some(&account.token()))?
            .encrypted(ClientTlsConfig::new().domain_name(Account::SERVER_NAME), verifier)
    }

    fn parse(as_written: &str, url: &str, token: Option<&str>) -> Result<Self, AddressError> {
        let uri: Uri = url.parse().map_err(|_| AddressError::Url(as_written.to_owned()))?;
        let endpoint = Endpoint::from(uri)
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_nodelay(true)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE);
        let mut header = token
            .map(|token| MetadataValue::try_from(format!("Bearer {token}")).map_err(|_| AddressError::Token))
            .transpose()?;
        if let Some(header) = &mut header {
            header.set_sensitive(true);
        }
        Ok(Self { as_written: as_written.to_owned(), endpoint, bearer: Bearer(header) })
    }

    fn encrypted(self, tls: ClientTlsConfig, verifier: Verifier) -> Result<Self, AddressError> {
        // The limit on connecting need not cover the handshake, and keepalives begin only after it.
        let endpoint = self.endpoint.tls_config_with_verifier(tls.timeout(CONNECT_TIMEOUT), Arc::new(verifier));
        // With a verifier of ours, only a host that is neither a name nor an IP address can fail.
        Ok(Self { endpoint: endpoint.map_err(|_| AddressError::Url(self.as_written.clone()))?, ..self })
    }

    /// A client that connects at its first call, and again after every break.
    pub fn fleet(&self) -> FleetClient<Connection> {
        FleetClient::new(self.connection()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// A client that connects at its first call, and again after every break.
    pub fn control(&self) -> ControlClient<Connection> {
        ControlClient::new(self.connection()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    fn connection(&self) -> Connection {
        InterceptedService::new(MapErr::new(self.endpoint.connect_lazy(), status_of), self.bearer.clone())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.as_written)
    }
}

fn split(url: &str) -> Result<(Scheme, &str), AddressError> {
    match url.split_once("://") {
        None => Ok((Scheme::Unstated, url)),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => Ok((Scheme::Http, rest)),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => Ok((Scheme::Https, rest)),
        Some(_) => Err(AddressError::Url(url.to_owned())),
    }
}

/// The file for the fingerprint of the first certificate at an address.
fn memory_of(host_and_port: &str, data_folder: &Path) -> PathBuf {
    let is_unfit = |character: char| !character.is_ascii_alphanumeric() && !matches!(character, '.' | '-');
    let name = host_and_port.trim_end_matches('/').to_ascii_lowercase().replace(is_unfit, "_");
    data_folder.join(KNOWN_COORDINATORS).join(name)
}

fn read_authorities(pem: &[u8]) -> Result<RootCertStore, AddressError> {
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
    if authorities.is_empty() {
        return Err(AddressError::Tls("the file of --tls-ca holds no certificate; give one in PEM".to_owned()));
    }
    Ok(authorities)
}

/// Left to itself, gRPC takes a wrong certificate for a passing fault, and callers would try again for ever.
fn status_of(error: transport::Error) -> Status {
    let Some(distrust) = Distrust::causing(&error) else { return Status::from_error(error.into()) };
    let mut status = Status::failed_precondition(distrust.to_string());
    status.set_source(Arc::new(distrust));
    status
}

/// Adds the token and the number of the protocol to every call.
#[derive(Clone)]
pub struct Bearer(Option<MetadataValue<Ascii>>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        name_protocol(request.metadata_mut());
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// Whether the same call may succeed later. A dying server shows as any of these.
pub fn is_transient(status: &Status) -> bool {
    matches!(
        status.code(),
        Code::Unavailable | Code::Cancelled | Code::Unknown | Code::DeadlineExceeded | Code::Internal | Code::Aborted
    )
}
