//! Turning a plugin's panic into an error.

use std::{
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

thread_local! {
    /// While a plugin runs on this thread, where the hook leaves its report.
    static REPORT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs a plugin's code. A panic prints nothing, and comes back as its place and message.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let place = info.location().map(|place| format!(" at {}:{}", place.file(), place.line()));
            let message = info.payload_as_str().unwrap_or("no message");
            if REPORT.with_borrow(Option::is_some) {
                REPORT.set(Some(format!("it panicked{}: {message}", place.unwrap_or_default())));
            } else {
                usual(info);
            }
        }));
    });
    let outer = REPORT.replace(Some("it panicked".into()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let report = REPORT.replace(outer);
    result.map_err(|_| report.unwrap_or_default())
}
