fn main() -> std::process::ExitCode {
    menagerie::run()
}
