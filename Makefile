.PHONY: demo test lint acceptance bench schemas

demo:
	cargo run --release --locked -- demo

test:
	scripts/install-test-tools
	cargo test --workspace --locked

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	command -v shellcheck >/dev/null || scripts/install-system-packages shellcheck
	shellcheck .ci/run scripts/* worker/src/install/*.sh

# The slow checks: many harness versions, and many repeats.
acceptance:
	scripts/install-test-tools
	dpkg --status libfaketime >/dev/null || scripts/install-system-packages libfaketime
	cargo test --workspace --locked -- --ignored

bench:
	cargo build --release --locked
	scripts/bench-overhead target/release/canarygrid

schemas:
	for file in config scenario manifest; do cargo run --quiet -- schema $$file >schemas/$$file.json; done
