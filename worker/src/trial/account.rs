//! Who a command runs as.

use canarygrid_store::Outcome;

use super::layout::AGENT_HOME;
use super::misconfigured;
use crate::sandbox::{Command, Sandbox, User};

#[derive(Debug, PartialEq)]
pub(super) struct Account {
    pub(super) user: User,
    pub(super) home: String,
    group: u32,
    name: String,
}

impl Account {
    pub(super) fn agent() -> Self {
        let user = User::AGENT;
        Self { user, home: AGENT_HOME.to_owned(), group: user.0, name: "agent".to_owned() }
    }

    /// `named` is as Docker takes it: a name or a number, with an optional `:group`.
    pub(super) async fn in_image(sandbox: &mut Sandbox, named: &str) -> Result<Self, Outcome> {
        let mut read = async |path: &str| {
            let file = sandbox.collect(path.into()).await?.pop().unwrap_or_default().1;
            Ok::<_, Outcome>(String::from_utf8_lossy(&file).into_owned())
        };
        let found = Self::find(named, &read("/etc/passwd").await?, &read("/etc/group").await?);
        found.ok_or_else(|| misconfigured(format!("the task's image has no user {named:?}")))
    }

    fn find<'a>(named: &str, users: &'a str, groups: &'a str) -> Option<Self> {
        let row = |table: &'a str, key: &str| {
            let mut rows = table.lines().map(|line| line.split(':').collect::<Vec<_>>());
            rows.find(|row| row.len() > 2 && (row[0] == key || row[2] == key))
        };
        let (user, group) = named.split_once(':').unwrap_or((named, ""));
        let (name, user, own_group, home) = match row(users, user).as_deref() {
            Some(&[name, _, number, group, _, home, ..]) => (name, number, group, home),
            _ => (user, user, "0", "/"),
        };
        let group = row(groups, group)
            .map_or(if group.is_empty() { own_group } else { group }, |row| row[2]);
        let (name, home) = (name.to_owned(), home.to_owned());
        Some(Self { user: User(user.parse().ok()?), group: group.parse().ok()?, name, home })
    }

    /// Goes first, so that a task's or a manifest's own variables win.
    pub(super) fn signs(&self, mut command: Command) -> Command {
        command.group = self.group;
        command.with_env([("HOME", &self.home), ("USER", &self.name)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_is_found_as_docker_finds_it() {
        let find = |named| {
            let found = Account::find(named, "ann:x:12:34::/home/ann:/bin/sh", "staff:x:50:")?;
            Some((found.user.0, found.group, found.home))
        };
        assert_eq!(find("ann"), Some((12, 34, "/home/ann".to_owned())));
        assert_eq!(find("12:staff"), Some((12, 50, "/home/ann".to_owned())));
        assert_eq!(find("7"), Some((7, 0, "/".to_owned())));
        assert_eq!((find("bob"), find("ann:wheel")), (None, None));
    }
}
