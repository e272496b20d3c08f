fn main() -> std::process::ExitCode {
    webwitness::main()
}
