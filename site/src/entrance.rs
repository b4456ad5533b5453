//! The address that signs its reader in to a page.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use url::Url;

/// It has two forms: one that holds the token, and a file that only this account can read, which leads to the first.
pub struct Entrance {
    /// The page's own address, which is no secret.
    pub page: String,
    /// Browsers send no fragment to a server or a proxy, so the token is there.
    pub with_token: String,
    /// It is deleted with the entrance.
    file: Option<NamedTempFile>,
}

impl Entrance {
    /// `token` has only letters, digits and underscores. There is a file only if `folder` can be written.
    pub fn new(page: String, token: &str, folder: Option<&Path>) -> Self {
        let with_token = format!("{page}#token={token}");
        let file = folder.and_then(|folder| write_redirection(folder, &with_token).ok());
        Self { page, with_token, file }
    }

    /// An address that may go into a log or onto a command line.
    pub fn without_token(&self) -> String {
        let of_file = self.file.as_ref().and_then(|file| Url::from_file_path(file.path()).ok());
        of_file.map_or_else(|| self.page.clone(), String::from)
    }
}

fn write_redirection(folder: &Path, address: &str) -> io::Result<NamedTempFile> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().prefix("open-").suffix(".html").tempfile_in(folder)?;
    writeln!(
        file,
        "<!doctype html>\n<title>opposition</title>\n<meta http-equiv=\"refresh\" content=\"0; url={address}\">\n\
         <a href=\"{address}\">Open the page</a>"
    )?;
    Ok(file)
}
