//! What lets an account's commands into its own coordinators without a token.
//!
//! The account has one [`Identity`], in a file that only it can read. A caller without a token asks for the server name
//! [`Account::SERVER_NAME`], and a coordinator answers that with the certificate of the account that runs it. So the
//! caller knows whose coordinator it has reached before it sends anything, and then shows [`Account::token`].

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Identity;

const KEY_FILE: &str = "account-v1.pem";

#[derive(Clone)]
pub struct Account(Identity);

impl Account {
    pub const SERVER_NAME: &str = "account.opposition.invalid";

    /// Where the account's keys are, whichever data folder a command uses.
    pub fn usual_folder() -> Option<PathBuf> {
        dirs::state_dir().or_else(dirs::data_local_dir).map(|folder| folder.join("opposition"))
    }

    /// Makes the key if `folder` has none.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let file = folder.join(KEY_FILE);
        let pem = read_or_create(&file, || Identity::generate().pem().to_owned())?;
        let damaged = |why| io::Error::new(io::ErrorKind::InvalidData, format!("{}:1: {why}", file.display()));
        Identity::from_pem(pem).map(Self).map_err(damaged)
    }

    pub fn identity(&self) -> &Identity {
        &self.0
    }

    /// Only one who can read the key can work it out.
    pub fn token(&self) -> String {
        hex::encode(Sha256::digest(self.0.pem()))
    }
}

/// The text of a file that is written once, whole and for its owner's eyes only. Of several writers, the first wins.
pub fn read_or_create(file: &Path, text: impl FnOnce() -> String) -> io::Result<String> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        read => return read,
    }
    let folder = file.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text().as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => fs::read_to_string(file),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_that_start_together_get_the_same_key() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Account::open(&folder.path().join("new")).unwrap().token();
        let tokens = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(open)).map(|task| task.join().unwrap()));
        assert!(tokens.iter().all(|token| *token == tokens[0]));
        assert_ne!(Account::open(folder.path()).unwrap().token(), tokens[0]);
    }
}
