//! The methods that a feature adds to the core's types, as they are without it.
//!
//! rustc names the feature of a missing type or module, but not that of a missing method. So each is declared with a
//! bound that no type meets, and the bound's error names the feature.

use crate::dispatch::{Image, Outcome, Registry, Tool};
use crate::offer::Provider;

macro_rules! without {
    ($feature:literal, $bound:ident, $message:literal, $(
        impl<$($generic:ident)?> $type:ty { $(fn $name:ident($($parameter:ty),*) -> $output:ty;)* }
    )*) => {
        #[cfg(not(feature = $feature))]
        #[diagnostic::on_unimplemented(message = $message, label = "add the feature in Cargo.toml")]
        pub trait $bound {}
        $(
            #[cfg(not(feature = $feature))]
            #[doc(hidden)]
            #[allow(clippy::return_self_not_must_use, reason = "nothing can call these")]
            impl<$($generic)?> $type {$(
                pub fn $name<'a>(&'a self, $(_: $parameter),*) -> $output where &'a Self: $bound {
                    unreachable!("no type meets the bound")
                }
            )*}
        )*
    };
}

without! {
    "conversation", Conversations, "this method needs tool-core's feature `conversation`",
    impl<> Provider { fn results(&[Outcome]) -> Vec<serde_json::Value>; }
    impl<C> Registry<C> { fn for_conversation(impl Sized) -> Self; }
    impl<> Image { fn dimensions() -> Option<(usize, usize)>; }
}

without! {
    "runner", Runners, "this method needs tool-core's feature `runner`",
    impl<C> Registry<C> { fn diagnose(impl Sized, impl Sized) -> String; }
}

without! {
    "search", Searches, "this method needs tool-core's feature `search`",
    impl<C> Registry<C> {
        fn search(&str, usize) -> Vec<&'a Tool<C>>;
        fn searchable(impl FnMut(&Tool<C>) -> bool) -> Self;
        fn ranker(impl Sized) -> Self;
    }
}
