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

fn read_text(setting: &str, path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("{setting}: cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

impl Tls {
    /// The certificate and the key are PEM files, and may be the same one.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let chain: Vec<_> =
            CertificateDer::pem_slice_iter(read_text("tls_certificate", certificate)?.as_bytes())
                .collect::<Result<_, _>>()
                .with_context(|| format!("tls_certificate: {} is damaged", certificate.display()))?;
        ensure!(!chain.is_empty(), "tls_certificate: {} has no PEM certificate", certificate.display());
        let secret =
            PrivateKeyDer::from_pem_slice(read_text("tls_key", key)?.as_bytes()).with_context(|| {
                format!("tls_key: {} has no PEM private key without a password", key.display())
            })?;
        #[expect(deprecated, reason = "sqlx builds ring in, and a second provider would double the code")]
        let provider = crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, secret)
            .context("tls_key does not go with tls_certificate")?;
        Ok(Self(Arc::new(config).into()))
    }
}
