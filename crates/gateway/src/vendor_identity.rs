//! This module lets the gateway answer for a vendor's host names, on the direct route.
//!
//! Each trial gets a certificate authority of its own, which only its sandbox is told to trust. The
//! authority signs one certificate, and its key is then dropped. No key leaves the worker's memory.

use std::io;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, date_time_ymd,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::route::{HTTPS_PORT, ProxyDestination};

/// A scenario may move the sandbox's clock, so the certificates are valid in all of these years.
const FIRST_YEAR: i32 = 1975;
const LAST_YEAR: i32 = 4096;

/// This is the certificate with which one trial's gateway answers for a vendor's hosts.
#[derive(Debug, Clone)]
pub struct VendorIdentity {
    hosts: Vec<String>,
    authority_pem: String,
    server_config: Arc<ServerConfig>,
}

/// This says why the certificates of a trial could not be made.
#[derive(Debug, thiserror::Error)]
#[error("cannot make a certificate for the direct route: {0}")]
pub struct CertificateError(Box<dyn std::error::Error + Send + Sync>);

impl VendorIdentity {
    /// Makes a new authority, and has it sign a certificate for `hosts`.
    pub fn generate(hosts: &[String]) -> Result<Self, CertificateError> {
        Self::try_generate(hosts).map_err(CertificateError)
    }

    fn try_generate(hosts: &[String]) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let mut authority = build_params("canarygrid trial authority", &[])?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut server = build_params("canarygrid gateway", hosts)?;
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python's strict checks refuse a certificate that does not name its issuer's key.
        server.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate = server.signed_by(&key, &authority)?;

        #[expect(deprecated, reason = "this connection never leaves the worker")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key.into())?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];

        let authority_pem = authority.pem();
        Ok(Self { hosts: hosts.to_vec(), authority_pem, server_config: Arc::new(config) })
    }

    /// Returns the authority's certificate, which the harness has to trust. It holds no key.
    pub fn authority_pem(&self) -> &str {
        &self.authority_pem
    }

    /// Returns whether `destination` is one of the vendor's addresses.
    pub(crate) fn answers_for(&self, destination: &ProxyDestination) -> bool {
        destination.port == HTTPS_PORT && self.hosts.contains(&destination.host)
    }

    /// Takes the server's part in a TLS handshake on `connection`.
    pub(crate) async fn accept<Connection: AsyncRead + AsyncWrite + Unpin>(
        &self,
        connection: Connection,
    ) -> io::Result<TlsStream<Connection>> {
        TlsAcceptor::from(Arc::clone(&self.server_config)).accept(connection).await
    }
}

fn build_params(common_name: &str, hosts: &[String]) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = date_time_ymd(FIRST_YEAR, 1, 1);
    params.not_after = date_time_ymd(LAST_YEAR, 1, 1);
    Ok(params)
}
