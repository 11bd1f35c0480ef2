fn main() {
    // Not a return: an abandoned guest's thread may never end, and nothing here needs dropping.
    std::process::exit(subwarden::cli::run(std::env::args_os().collect()));
}
