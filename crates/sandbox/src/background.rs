//! What keeps a resident server light on the machine.

/// An allocation of this size or more gets pages of its own.
pub(crate) const LARGE_BUFFER: usize = 4 << 20;

/// Lowers the calling thread's priority for good, where a thread has its own.
pub fn yield_to_other_threads() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
// SAFETY: the signatures are those of glibc's malloc.h. Both functions accept any value, on any thread.
unsafe extern "C" {
    safe fn mallopt(parameter: std::ffi::c_int, value: std::ffi::c_int) -> std::ffi::c_int;
    safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
}

/// Left alone, glibc keeps up to 64 MB for each thread that has once read a large file. It also starts each buffer of
/// 128 KB or more 16 bytes into a page, where AMD processors copy from the page cache several times slower.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_TRIM_THRESHOLD: std::ffi::c_int = -1;
        const M_MMAP_THRESHOLD: std::ffi::c_int = -3;
        mallopt(M_TRIM_THRESHOLD, LARGE_BUFFER as std::ffi::c_int);
        mallopt(M_MMAP_THRESHOLD, LARGE_BUFFER as std::ffi::c_int);
    }
}

/// Gives freed memory back to the system.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    malloc_trim(0);
}
