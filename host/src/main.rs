fn main() {
    grow_heap_in_large_steps();
    // Not a return: an abandoned guest's thread may never end, and nothing here needs dropping.
    std::process::exit(subwarden::cli::run(std::env::args_os().collect()));
}

/// glibc grows each thread's heap a page at a time, with a system call that stalls the other threads.
fn grow_heap_in_large_steps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the allocator is only tuned through C")]
    // SAFETY: it sets one number, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
    }
}
