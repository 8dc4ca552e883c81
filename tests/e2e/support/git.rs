//! This module makes git repositories in a test's project.

use super::process;
use super::project::Project;

/// Runs git in the project's folder, and returns its output. No argument may hold a space.
#[track_caller]
pub(crate) fn run_git(project: &Project, arguments: &str) -> String {
    let mut git = project.build_command_for("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    process::run(git.args(arguments.split(' '))).expect_code(0).stdout
}

/// Writes `files` into the repository in the folder `repo`, and commits all that has changed there.
#[track_caller]
pub(crate) fn commit(project: &Project, message: &str, files: &[(&str, &str)]) {
    for (path, text) in files {
        project.write(&format!("repo/{path}"), text);
    }
    project.write("message.txt", message);
    run_git(project, "-C repo init --quiet --initial-branch=main");
    run_git(project, "-C repo add --all");
    run_git(project, "-C repo commit --quiet --file=../message.txt");
}
