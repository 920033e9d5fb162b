//! What differs on `wasm32-unknown-unknown`, which has one thread and no clock of its own.

pub use target::{BoxFuture, MaybeSend, MaybeSync};
pub(crate) use target::{Instant, SystemTime};

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod target {
    pub(crate) use std::time::{Instant, SystemTime};

    /// A boxed future, which is `Send` except on `wasm32-unknown-unknown`.
    pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

    /// `Send`, except on `wasm32-unknown-unknown`, where every type has it.
    pub trait MaybeSend: Send {}
    impl<T: Send + ?Sized> MaybeSend for T {}

    /// `Sync`, except on `wasm32-unknown-unknown`, where every type has it.
    pub trait MaybeSync: Sync {}
    impl<T: Sync + ?Sized> MaybeSync for T {}
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod target {
    pub(crate) use web_time::{Instant, SystemTime};

    /// A boxed future, which need not be `Send` on this target.
    pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + 'a>>;

    /// `Send` on other targets. Here every type has it.
    pub trait MaybeSend {}
    impl<T: ?Sized> MaybeSend for T {}

    /// `Sync` on other targets. Here every type has it.
    pub trait MaybeSync {}
    impl<T: ?Sized> MaybeSync for T {}
}
