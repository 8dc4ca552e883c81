//! This test checks the links from the manual to other files of the repository.

use super::markdown::read_manual;
use crate::support::repository;

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    for page in read_manual() {
        let page_path = repository::path(&page.path);
        for target in find_local_link_targets(&page.text) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file =
                if file.is_empty() { page_path.clone() } else { page_path.with_file_name(file) };
            assert!(file.exists(), "{} links to {target}, which does not exist", page.path);

            if !anchor.is_empty() {
                let text = std::fs::read_to_string(&file).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                let has_heading = headings.any(|heading| build_anchor(heading) == anchor);
                assert!(has_heading, "{} links to {target}, which has no such heading", page.path);
            }
        }
    }
}

fn find_local_link_targets(markdown: &str) -> Vec<&str> {
    let links = markdown.split("](").skip(1).filter_map(|rest| rest.split_once(')'));
    links.map(|(target, _)| target).filter(|target| !target.starts_with("https://")).collect()
}

/// Returns the anchor that GitHub gives to a heading.
fn build_anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
}
