//! The core as a shared library. JNI and the C ABI are two doors to one dispatch, and this crate
//! holds all of the project's unsafe code.

mod c;
mod java;
mod stack;

use std::panic::{UnwindSafe, catch_unwind};
use std::time::UNIX_EPOCH;

use invaract_service as service;
use invaract_service::{Host, Service};
use once_cell::sync::Lazy;

fn dispatch(request: &[u8]) -> String {
    static SERVICE: Lazy<Service> = Lazy::new(Service::default);
    let serve = || {
        let now_ms = UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64);
        SERVICE.dispatch(request, &Host { env: &|name| std::env::var(name).ok(), now_ms })
    };
    guarded(|| {
        stack::with_room(|| guarded(serve)).unwrap_or_else(|cause| {
            service::error(&format!("its thread is short of stack, and no other starts: {cause}"))
        })
    })
}

/// A panic that left an export would abort the host process. It becomes an error, and so a refusal.
fn guarded(serve: impl FnOnce() -> String + UnwindSafe) -> String {
    catch_unwind(serve).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        service::error(&format!("it panicked: {}", cause.unwrap_or("no reason was given")))
    })
}

#[cfg(test)]
mod tests {
    use super::guarded;

    #[test]
    fn a_panic_becomes_an_error_answer() {
        assert_eq!(
            guarded(|| panic!("index {}", 7 + "".len())),
            r#"{"error":"it panicked: index 7"}"#
        );
        assert_eq!(guarded(|| "fine".to_owned()), "fine");
    }
}
