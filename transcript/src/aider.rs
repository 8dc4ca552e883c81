use crate::native::Action;
pub(crate) fn actions(_history: &str) -> Vec<Action> {
    Vec::new()
}
