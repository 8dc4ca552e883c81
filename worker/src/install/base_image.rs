//! This module builds the base image from a Debian mirror. It needs no registry, and no tool on the
//! host.
//!
//! Debian's essential packages are unpacked into a temporary seed image. That is enough to run
//! `dpkg` and `apt`, which finish the job inside a container.

use canarygrid_scenarios::{Digest, TreeEntry};

use super::error::InstallError;
use super::installer::Installer;
use super::{debian, script};
use crate::sandbox::{Confinement, TemporaryImage, UserId};

const BUILD_SCRIPT: &str = include_str!("base_image.sh");

/// Harnesses commonly need these, and the base image is known to have them.
pub(super) const KNOWN_PROGRAMS: [&str; 5] = ["bash", "git", "glibc", "python3", "rg"];

/// Returns the base image's name. It holds a hash of the script, so a new script makes a new image.
pub(super) fn image_name() -> String {
    format!("canarygrid-base:{}-{:.12}", debian::SUITE, Digest::of(BUILD_SCRIPT.as_bytes()))
}

impl Installer {
    /// Installs the base image and the guest program, so that sandboxes can start. Returns the base
    /// image's name.
    pub async fn prepare(&self) -> Result<&str, InstallError> {
        let image = self.ensure_base_image().await?;
        self.ensure_guest_volume(image).await?;
        Ok(image)
    }

    /// Returns whether the base image has been built.
    pub async fn has_base_image(&self) -> Result<bool, InstallError> {
        Ok(self.engine.find_image(&image_name()).await?.is_some())
    }

    /// Returns the base image's name, and builds the image if it does not exist.
    pub(super) async fn ensure_base_image(&self) -> Result<&str, InstallError> {
        let name = self.base_image.get_or_try_init(|| self.find_or_build_base_image()).await?;
        Ok(name)
    }

    async fn find_or_build_base_image(&self) -> Result<String, InstallError> {
        let name = image_name();
        if self.has_base_image().await? {
            return Ok(name);
        }
        self.announce("building the sandbox image, once");

        let mirror = debian::mirror_url();
        let packages = debian::download_essential_packages(&mirror).await?;
        let seed_files = debian::unpack(&packages)
            .map_err(|error| InstallError::download_failed("Debian's packages", &error))?;
        let seed = TemporaryImage::import(&self.engine, seed_files).await?;

        let mut sandbox = self.start_sandbox(&seed.name, None, &Confinement::HostNetwork).await?;
        for package in packages {
            let path = format!("/packages/{}.deb", package.name);
            sandbox.write(path, UserId::ROOT, TreeEntry::text(package.archive));
        }
        let command = script::build_command(UserId::ROOT, BUILD_SCRIPT)
            .with_arguments([mirror.as_str(), debian::SUITE]);
        script::run(&mut sandbox, "building the sandbox image", command).await?;

        // A commit would keep the seed as a layer, and would remember the container's settings.
        sandbox.export_as_image(&name).await?;
        Ok(name)
    }
}
