//! Compiles all the bitcode in an archive, or among the inputs of a link.

use std::path::{Path, PathBuf};

use bezoar_driver::{Error, ErrorKind, Result};

use crate::compiler::{Compiler, Exports, Lto};
use crate::inputs::{self, InputFile, Inputs, Member};
use crate::{lto, outputs};

impl Compiler<'_> {
    /// Replaces an archive by one that has objects in place of its bitcode. One without bitcode is left alone.
    pub fn compile_archive(&self, path: &Path, exports: &Exports<'_>) -> Result<()> {
        let mut inputs = Inputs::open(&[path.into()])?;
        let [InputFile::Archive(kind, _)] = inputs.files[..] else {
            return Err(Error::new(ErrorKind::BadInput, format!("`{}` is no archive", path.display())));
        };
        if !inputs.members.iter().any(Member::is_bitcode) {
            return Ok(());
        }
        // Whoever links the archive may want any of its modules.
        inputs.members.iter_mut().for_each(|member| member.is_lazy = !member.is_bitcode());
        self.compile_members(&mut inputs, exports)?;
        outputs::replace_archive(path, kind, &inputs.members)
    }

    /// `paths` are a link's objects, archives and shared libraries, in order. Gives for each what the linker gets in its
    /// place: nothing, the file itself, or files in the folder `scratch`.
    pub fn compile_for_link(
        &self,
        paths: &[PathBuf],
        exports: &Exports<'_>,
        scratch: &Path,
    ) -> Result<Vec<Vec<PathBuf>>> {
        let mut inputs = Inputs::open(paths)?;
        self.compile_members(&mut inputs, exports)?;
        outputs::for_linker(paths, &inputs, scratch)
    }

    fn compile_members(&self, Inputs { files, members }: &mut Inputs, exports: &Exports<'_>) -> Result<()> {
        match self.lto {
            Lto::Off => {}
            Lto::Local => groups(files).into_iter().try_for_each(|group| lto::local(self, members, group))?,
            Lto::Units => groups(files).into_iter().try_for_each(|group| lto::units(self, members, group))?,
            Lto::Thin => lto::thin(self, members)?,
            Lto::Fat => lto::fat(self, members, exports)?,
        }
        let rest = inputs::units(members, 0..members.len());
        self.compile_separately(members, &rest)?;
        self.report_warnings(members);
        Ok(())
    }
}

/// The direct objects, and then the members of each archive.
fn groups(files: &[InputFile]) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new()];
    for file in files {
        match file {
            &InputFile::Single(member) => groups[0].push(member),
            InputFile::Archive(_, members) => groups.push(members.clone().collect()),
            InputFile::Repeated(_) => {}
        }
    }
    groups
}
