//! Builds the sandbox image from a Debian mirror, with no registry and no tool on the host.
//!
//! Debian's essential packages, merely unpacked, make a seed image. That is enough to run `dpkg`
//! and `apt`, which finish the job inside a container.

use bollard::query_parameters::{CreateImageOptions, RemoveImageOptions};
use bytes::Bytes;
use canarygrid_scenarios::{Digest, Entry};
use futures::{Stream, TryStreamExt, stream};

use super::{InstallError, Installer, builder, debian};
use crate::sandbox::{Confinement, Engine, SandboxError, User};

const SCRIPT: &str = include_str!("base_image.sh");
const SEED: &str = "canarygrid-seed:latest";

pub(super) async fn ensure(installer: &Installer) -> Result<String, InstallError> {
    let engine = &installer.engine;
    let image = format!("canarygrid-base:{}-{:.12}", debian::SUITE, Digest::of(SCRIPT.as_bytes()));
    if engine.has_image(&image).await? {
        return Ok(image);
    }
    (installer.announce)("building the sandbox image, once");
    let mirror = debian::mirror();
    let packages = debian::essential_packages(&mirror).await?;
    let seed = debian::unpack(&packages).map_err(InstallError::download("Debian's packages"))?;
    import(engine, SEED, stream::iter([Ok(seed.into())])).await?;

    let mut sandbox = installer.sandbox(SEED, None, &Confinement::Builder).await?;
    for (name, archive) in packages {
        sandbox.put(format!("/packages/{name}.deb"), User::Root, Entry::text(archive));
    }
    builder::run(
        &mut sandbox,
        "building the sandbox image",
        User::Root,
        SCRIPT,
        &[mirror, debian::SUITE.into()],
    )
    .await?;
    // Exported rather than committed, so that the image is one layer and remembers no setting.
    import(
        engine,
        &image,
        engine.docker.export_container(&sandbox.container.name).map_err(std::io::Error::other),
    )
    .await?;

    sandbox.container.remove().await;
    engine.docker.remove_image(SEED, None::<RemoveImageOptions>, None).await.ok();
    Ok(image)
}

async fn import(
    engine: &Engine,
    name: &str,
    archive: impl Stream<Item = std::io::Result<Bytes>> + Send + 'static,
) -> Result<(), SandboxError> {
    let options = CreateImageOptions {
        from_src: Some("-".to_owned()),
        repo: Some(name.to_owned()),
        ..Default::default()
    };
    let progress =
        engine.docker.create_image(Some(options), Some(bollard::body_try_stream(archive)), None);
    Ok(progress.try_for_each(|_| async { Ok(()) }).await?)
}
