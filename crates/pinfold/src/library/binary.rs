//! Chooses the `pinfold` to start.

use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, process};

/// Which pinfold starts, and where.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub binary: Option<PathBuf>,
    pub folder: Option<PathBuf>,
}

impl Start {
    pub fn command(&self, project: Option<&Path>) -> io::Result<process::Command> {
        let here = own_folder();
        let folder = self.folder.as_ref().map_or_else(|| here.clone(), |folder| here.join(folder));
        let mut command = process::Command::new(match &self.binary {
            Some(path) => named(path)?,
            None => on_path(&possible_projects([&here, &folder], project.map(|it| folder.join(it))))?,
        });
        if let Some(given) = &self.folder {
            // The error of the start itself would not say whether the folder or the binary is missing.
            given.metadata().map_err(|cause| {
                io::Error::new(cause.kind(), format!("cannot start pinfold in {given:?}: {cause}"))
            })?;
            // By this spelling pinfold sees a link that the last run planted on the way.
            command.current_dir(given).env("PWD", folder);
        }
        Ok(command)
    }
}

/// As the shell spelt it, if that is known. It is empty if the folder is gone.
fn own_folder() -> PathBuf {
    let real = env::current_dir().unwrap_or_default();
    let leads_here = |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|it| it == real);
    env::var_os("PWD").map(PathBuf::from).filter(leads_here).unwrap_or(real)
}

fn named(path: &Path) -> io::Result<PathBuf> {
    let (kind, fault) = if !path.is_absolute() {
        (ErrorKind::InvalidInput, "is not an absolute path")
    } else if !is_program(path) {
        (ErrorKind::NotFound, "is not an executable file")
    } else {
        return Ok(path.to_owned());
    };
    Err(io::Error::new(
        kind,
        format!("{path:?} {fault}; give `binary` the full path of an installed pinfold"),
    ))
}

/// `npm run` and Python's virtual environments put a folder of the project first on `PATH`, by its full name.
fn on_path(projects: &[PathBuf]) -> io::Result<PathBuf> {
    let is_in_a_project = |path: &Path| {
        path.canonicalize().map_or(true, |real| projects.iter().any(|project| real.starts_with(project)))
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let mut files = env::split_paths(&path).filter(|entry| entry.is_absolute()).map(|it| it.join("pinfold"));
    files.find(|file| is_program(file) && !file.ancestors().any(is_in_a_project)).ok_or_else(|| {
        let message = "no pinfold is on PATH outside the project; install it, or give `binary` its full path";
        io::Error::new(ErrorKind::NotFound, message)
    })
}

/// A run can make a `.git` or a link below its project's root, so every checkout counts that is around a folder, as it
/// is spelt or where it leads.
fn possible_projects(folders: [&Path; 2], named: Option<PathBuf>) -> Vec<PathBuf> {
    let real = |path: &Path| path.canonicalize().ok();
    let mut projects = Vec::from_iter(named.as_deref().and_then(real));
    for folder in folders.into_iter().flat_map(|folder| real(folder).into_iter().chain([folder.to_owned()])) {
        let may_be_one = |path: &&Path| *path == folder || path.join(".git").symlink_metadata().is_ok();
        projects.extend(folder.ancestors().filter(may_be_one).filter_map(real));
    }
    let home = env::home_dir().as_deref().and_then(real).unwrap_or_else(|| "/".into());
    projects.retain(|project| !home.starts_with(project));
    projects
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
