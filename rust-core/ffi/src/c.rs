//! The C ABI, from which cbindgen makes `invaract.h`.

use std::ffi::{CString, c_char};

/// Answers one request. Both are JSON in UTF-8. Any thread may call this.
///
/// Send `{"hello":{}}` first, and go on only if the version and the protocol are those that the caller
/// was built for. Treat an answer with the key `error` as a refusal.
///
/// The answer ends in a NUL, and has to be released with `invaract_free`.
///
/// # Safety
///
/// `request` points to `length` readable bytes, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn invaract_dispatch(request: *const u8, length: usize) -> *mut c_char {
    // SAFETY: the caller vouches for the pointer and the length.
    let request = if request.is_null() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(request, length) }
    };
    // JSON escapes a NUL, so there is none to trip over.
    CString::new(crate::dispatch(request)).unwrap_or_default().into_raw()
}

/// Releases an answer.
///
/// # Safety
///
/// `answer` came from `invaract_dispatch` and has not been released, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn invaract_free(answer: *mut c_char) {
    if !answer.is_null() {
        // SAFETY: the caller vouches that this came from `CString::into_raw` above.
        drop(unsafe { CString::from_raw(answer) });
    }
}
