//! HTTPS from certificate files.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

#[derive(Clone)]
pub struct Tls(pub(super) TlsAcceptor);

fn pem(setting: &str, path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path).with_context(|| format!("{setting}: cannot read {}", path.display()))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).map(Vec::from).unwrap_or(bytes))
}

impl Tls {
    /// Both are PEM files, and may be the same one.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(&pem("tls_certificate", certificate)?)
            .collect::<Result<_, _>>()
            .with_context(|| format!("tls_certificate: {} is damaged", certificate.display()))?;
        ensure!(!chain.is_empty(), "tls_certificate: {} has no PEM certificate", certificate.display());
        let secret = PrivateKeyDer::from_pem_slice(&pem("tls_key", key)?).with_context(|| {
            format!("tls_key: {} has no PEM private key without a password", key.display())
        })?;
        #[expect(
            deprecated,
            reason = "it is the one that sqlx builds in, and a second would double the code"
        )]
        let provider = crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, secret)
            .context("tls_key does not go with tls_certificate")?;
        Ok(Self(Arc::new(config).into()))
    }
}
