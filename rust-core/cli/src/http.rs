//! Fetches what a gate asks of a registry or of a service of locations.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use invaract_contract::MAX_FILE_BYTES;
use invaract_gate::File;
use invaract_gate::remote::Fetch;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const TIMEOUT: Duration = Duration::from_secs(60);

#[allow(
    deprecated,
    reason = "the other provider takes minutes to compile, for a key exchange that few servers have"
)]
pub fn fetch(Fetch { location, headers }: &Fetch) -> File {
    let Some(headers) = headers else {
        let path =
            location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(location);
        return crate::files::serve(Path::new(path));
    };
    let roots = match roots() {
        Ok(roots) => roots,
        Err(cause) => return File::Unreadable(format!("SSL_CERT_FILE cannot be read: {cause}")),
    };
    let tls = TlsConfig::builder().root_certs(roots);
    let tls = tls
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
        .build();
    let config = ureq::config::Config::builder().tls_config(tls).timeout_global(Some(TIMEOUT));
    let agent = config.http_status_as_error(false).max_redirects(0).build().new_agent();
    let request = headers
        .iter()
        .fold(agent.get(location), |request, (name, value)| request.header(*name, value));
    let answer = request.call().and_then(|answer| {
        if !answer.status().is_success() {
            return Ok(File::Status(answer.status().as_u16()));
        }
        let mut bytes = Vec::new();
        answer.into_body().into_reader().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(File::Bytes(bytes))
    });
    answer.unwrap_or_else(|cause| File::Unreadable(cause.to_string()))
}

fn roots() -> std::io::Result<RootCerts> {
    let Some(file) = std::env::var_os("SSL_CERT_FILE") else { return Ok(RootCerts::WebPki) };
    let text = std::fs::read(file)?;
    let certificate = |item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None };
    Ok(parse_pem(&text).filter_map(certificate).into())
}
