//! The project file that `init --project` writes.

use std::path::{Path, PathBuf};

use opposition_play::git::WorkTree;

const TEMPLATE: &str = include_str!("template.toml");

/// Where the project file of `folder` belongs, and one that fits the repository there as far as can be seen.
pub fn template(folder: &Path) -> (PathBuf, String) {
    let work_tree = WorkTree::around(folder);
    let top = work_tree.as_ref().map_or(folder, WorkTree::top);
    let mut text = TEMPLATE.to_owned();
    if let Some(branch) = work_tree.as_ref().and_then(WorkTree::default_branch) {
        text = text.replace("base = \"main\"", &format!("base = {}", toml::Value::from(branch)));
    }
    if !top.join("Makefile").exists() && top.join("src/Makefile").exists() {
        text = text.replace("# dir = \"src\"", "dir = \"src\"  ");
    }
    (top.join(super::FILE_NAME), text)
}
