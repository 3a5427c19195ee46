//! What a binary with glibc linked into it must do to run on a host with another glibc.

/// Keeps glibc to the name services that are built into it. It would otherwise load the modules that the host's
/// nsswitch.conf names, such as `sss` and `myhostname`, and with them the host's own C library, which can crash.
///
/// Call this before any thread starts.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "glibc offers this setting only as a C function")]
pub fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    if cfg!(target_feature = "crt-static") {
        // Hosts are looked up for the remote cache, and users for the home folder when HOME is not set.
        for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
            // SAFETY: both strings are static and end in NUL, and no other thread is looking a name up.
            unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
        }
    }
}

#[cfg(not(target_env = "gnu"))]
pub fn use_built_in_name_services() {}
