//! Gives each fuzzer's way in the inputs that are kept for it: those that it starts from, and those that once failed.

use std::path::Path;

#[test]
fn no_kept_input_causes_a_panic() {
    for (name, target) in webwitness::fuzz::TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/inputs").join(name);
        let files = Vec::from_iter(
            folder
                .read_dir()
                .expect("each fuzzer has inputs")
                .flatten()
                .map(|it| it.path()),
        );
        assert!(!files.is_empty(), "{name} has no inputs");
        for file in files {
            let input = std::fs::read(&file).expect("the input can be read");
            assert!(
                std::panic::catch_unwind(|| target(&input)).is_ok(),
                "{} causes a panic",
                file.display()
            );
        }
    }
}
