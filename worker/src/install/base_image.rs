//! Builds the sandbox image from a Debian mirror, with no registry and no tool on the host.
//!
//! Debian's essential packages, merely unpacked, make a seed image. That is enough to run `dpkg`
//! and `apt`, which finish the job inside a container.

use canarygrid_scenarios::{Digest, Entry};
use futures::TryStreamExt;

use super::{InstallError, Installer, builder, debian};
use crate::sandbox::{Confinement, TemporaryImage, User};

const SCRIPT: &str = include_str!("base_image.sh");

/// What harnesses commonly need, and this image is known to have.
pub(super) const HAS: [&str; 5] = ["bash", "git", "glibc", "python3", "rg"];

/// Named for its recipe, so that a new recipe is a new image.
pub(super) fn name() -> String {
    format!("canarygrid-base:{}-{:.12}", debian::SUITE, Digest::of(SCRIPT.as_bytes()))
}

pub(super) async fn ensure(installer: &Installer) -> Result<String, InstallError> {
    let engine = &installer.engine;
    let image = name();
    if engine.image(&image).await?.is_some() {
        return Ok(image);
    }
    (installer.announce)("building the sandbox image, once");
    let mirror = debian::mirror();
    let packages = debian::essential_packages(&mirror).await?;
    let seed = debian::unpack(&packages).map_err(InstallError::download("Debian's packages"))?;
    let seed = TemporaryImage::import(engine, seed).await?;

    let mut sandbox = installer.sandbox(&seed.name, None, &Confinement::Builder).await?;
    for (name, archive) in packages {
        sandbox.put(format!("/packages/{name}.deb"), User::ROOT, Entry::text(archive));
    }
    let script = builder::script(User::ROOT, SCRIPT, [mirror.as_str(), debian::SUITE]);
    builder::run(&mut sandbox, "building the sandbox image", script).await?;
    // Exported rather than committed, so that the image is one layer and remembers no setting.
    engine
        .import(
            &image,
            engine.docker.export_container(&sandbox.container.name).map_err(std::io::Error::other),
        )
        .await?;
    Ok(image)
}
