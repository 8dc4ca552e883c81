//! A running container, driven through its guest.
//!
//! Orders about files are not answered. They are carried out in turn, and a failure surfaces at
//! the next `run` or `collect`, so setting up a workspace costs no round trips.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use bollard::container::LogOutput;
use bollard::query_parameters::AttachContainerOptions;
use bytes::BytesMut;
use canarygrid_gateway::Gateway;
use canarygrid_scenarios::Entry;
use futures::future::OptionFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryStreamExt};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};
use tokio_util::io::StreamReader;

use super::message::{MAX_OUTPUT_BYTES, Message};
use super::relay::Relay;
use super::{Command, Container, End, Finished, SandboxError, User};

/// How long a guest may take over something that should be instant, before it is given up on.
const PATIENCE: Duration = Duration::from_mins(1);

/// How long a command that has said it is done gets to exit by itself.
const GRACE: Duration = Duration::from_secs(2);
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub(crate) struct Sandbox {
    pub(crate) container: Container,
    pub(crate) image_env: Vec<(String, String)>,
    /// Whether what a command leaves running stays alive.
    pub(crate) spares_survivors: bool,
    orders: UnboundedSender<Message>,
    frames: BoxStream<'static, std::io::Result<BytesMut>>,
}

impl Sandbox {
    pub(crate) async fn start(container: Container) -> Result<Self, SandboxError> {
        let docker = &container.engine.docker;
        let options = AttachContainerOptions {
            stream: true,
            stdin: true,
            stdout: true,
            ..Default::default()
        };
        let mut attached = docker.attach_container(&container.name, Some(options)).await?;
        docker.start_container(&container.name, None).await?;

        let (orders, mut outbox) = mpsc::unbounded_channel::<Message>();
        tokio::spawn(async move {
            while let Some(order) = outbox.recv().await
                && attached.input.write_all(&order.encode()).await.is_ok()
            {}
        });
        let output = attached.output.map_ok(LogOutput::into_bytes).map_err(std::io::Error::other);
        let codec =
            LengthDelimitedCodec::builder().max_frame_length(2 * MAX_OUTPUT_BYTES).new_codec();
        Ok(Self {
            container,
            image_env: Vec::new(),
            spares_survivors: false,
            orders,
            frames: FramedRead::new(StreamReader::new(output), codec).boxed(),
        })
    }

    pub(crate) fn path(&self) -> &str {
        self.image_env
            .iter()
            .find(|(name, _)| name == "PATH")
            .map_or(DEFAULT_PATH, |(_, path)| path)
    }

    /// Keeps the container's files as an image, once every order so far has been carried out.
    pub(crate) async fn commit(&mut self, name: &str) -> Result<(), SandboxError> {
        self.collect(PathBuf::new()).await?;
        self.container.engine.commit(&self.container.name, name).await
    }

    pub(crate) fn make_folder(&self, path: &str, owner: User, mode: u32) {
        self.order(Message::Folder { path: path.into(), owner: owner.0, mode });
    }

    pub(crate) fn put(&self, path: impl Into<PathBuf>, owner: User, entry: Entry) {
        let (path, owner) = (path.into(), owner.0);
        self.order(match entry {
            Entry::File { bytes, executable } => {
                Message::File { path, owner, mode: if executable { 0o755 } else { 0o644 }, bytes }
            }
            Entry::Symlink(target) => Message::Symlink { path, owner, target },
        });
    }

    pub(crate) fn put_all<'a>(
        &self,
        folder: &str,
        owner: User,
        entries: impl Iterator<Item = (&'a Path, &'a Entry)>,
    ) {
        entries
            .for_each(|(path, entry)| self.put(Path::new(folder).join(path), owner, entry.clone()));
    }

    pub(crate) fn empty(&self, folder: &str) {
        self.order(Message::Empty { path: folder.into() });
    }

    pub(crate) fn hand_over(&self, folder: &str, owner: User) {
        self.order(Message::HandOver { path: folder.into(), owner: owner.0 });
    }

    /// Removes the links in `folder` that could lead into `hidden`, which must still be empty.
    pub(crate) fn cut_links(&self, folder: &str, hidden: &str) {
        self.order(Message::CutLinks { path: folder.into(), hidden: hidden.into() });
    }

    pub(crate) fn listen(&self, port: u16) {
        self.order(Message::Listen { port: port.into() });
    }

    /// The regular files at or below `path`.
    pub(crate) async fn collect(
        &mut self,
        path: PathBuf,
    ) -> Result<Vec<(PathBuf, Vec<u8>)>, SandboxError> {
        self.order(Message::Collect { path });
        let mut files = Vec::new();
        loop {
            match tokio::time::timeout(PATIENCE, self.receive())
                .await
                .map_err(|_| unresponsive())??
            {
                Message::File { path, bytes, .. } => files.push((path, bytes)),
                Message::Collected {} => return Ok(files),
                _ => {}
            }
        }
    }

    pub(crate) async fn run(&mut self, command: Command) -> Result<Finished, SandboxError> {
        self.run_connected(command, None).await
    }

    pub(crate) async fn run_connected(
        &mut self,
        command: Command,
        gateway: Option<&Gateway>,
    ) -> Result<Finished, SandboxError> {
        let Command { user, group, folder, env, argv, timeout, mut done_when } = command;
        let base = [("PATH", DEFAULT_PATH), ("LANG", "C.UTF-8")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let env = base
            .iter()
            .chain(&self.image_env)
            .chain(&env)
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        self.order(Message::Run {
            user: user.0,
            group,
            spare: self.spares_survivors.into(),
            folder: folder.into(),
            env,
            argv,
        });

        let started = Instant::now();
        let mut relay = Relay::new(gateway, self.orders.clone());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut deadline = pin!(tokio::time::sleep(timeout));
        let mut halted = pin!(OptionFuture::from(gateway.map(Gateway::halted)).fuse());
        let (mut stopped, mut said_done, mut scanned) = (false, false, 0);
        let end = loop {
            let message = tokio::select! {
                message = self.receive() => message?,
                Some(_) = &mut halted => {
                    self.order(Message::Stop {});
                    continue;
                }
                () = &mut deadline => {
                    if std::mem::replace(&mut stopped, true) {
                        return Err(unresponsive());
                    }
                    self.order(Message::Stop {});
                    deadline.set(tokio::time::sleep(PATIENCE));
                    continue;
                }
            };
            match message {
                Message::Stdout { bytes } => {
                    let whole_lines = bytes
                        .iter()
                        .rposition(|byte| *byte == b'\n')
                        .map_or(scanned, |last| stdout.len() + last);
                    stdout.extend(bytes);
                    let mut lines = stdout
                        [std::mem::replace(&mut scanned, whole_lines)..whole_lines]
                        .split(|byte| *byte == b'\n');
                    if !stopped
                        && done_when
                            .take_if(|pattern| lines.any(|line| pattern.is_match(line)))
                            .is_some()
                    {
                        said_done = true;
                        deadline.set(tokio::time::sleep(GRACE));
                    }
                }
                Message::Stderr { bytes } => stderr.extend(bytes),
                Message::Open { channel } => relay.open(channel),
                Message::Data { channel, bytes } => relay.deliver(channel, bytes),
                Message::Close { channel } => relay.close(channel),
                Message::Unstartable { reason } => break End::Unstartable(reason),
                Message::Exited { oom_kills: 1.., .. } => break End::OutOfMemory,
                Message::Exited { .. } if stopped => {
                    break if said_done { End::Exited(0) } else { End::TimedOut };
                }
                Message::Exited { status, .. } => break ExitStatus::from_raw(status as i32).into(),
                _ => {}
            }
        };
        Ok(Finished { end, stdout, stderr, duration: started.elapsed() })
    }

    /// If the guest is gone, the next `receive` says so.
    fn order(&self, message: Message) {
        self.orders.send(message).ok();
    }

    async fn receive(&mut self) -> Result<Message, SandboxError> {
        let frame = self.frames.next().await.and_then(Result::ok).ok_or(SandboxError::Died)?;
        match Message::decode(&frame) {
            Some(Message::Failed { reason }) => Err(SandboxError::Guest(reason)),
            Some(message) => Ok(message),
            None => Err(SandboxError::Guest("a message made no sense".to_owned())),
        }
    }
}

fn unresponsive() -> SandboxError {
    SandboxError::Guest("it stopped answering".to_owned())
}
