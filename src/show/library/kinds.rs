//! A catalog for each kind of document, made from the list of kinds.

use std::sync::Arc;

use menagerie_model::{AnimationSummary, Document, FormerNames, Invalid, Reference, all_kinds};

use super::catalog::Catalog;
use super::entry::{Entry, Row};

/// A kind's place in the library.
pub trait InLibrary: Document {
    type Row: Row + From<Self>;

    fn catalog(library: &Library) -> &Catalog<Entry<Self::Row>>;

    fn catalog_mut(library: &mut Library) -> &mut Catalog<Entry<Self::Row>>;

    fn any(entry: &Entry<Self::Row>) -> AnyEntry<'_>;
}

/// A kind whose documents are whole in memory, and take one row of the database.
pub trait Editable: InLibrary<Row = Self> + Row {}

impl<D: InLibrary<Row = D> + Row> Editable for D {}

/// An animation's frames are too many to keep in memory.
macro_rules! row_of {
    (Animation) => {
        AnimationSummary
    };
    ($kind:ident) => {
        menagerie_model::$kind
    };
}

macro_rules! library {
    ($($kind:ident $noun:literal $plural:ident,)*) => {
        #[derive(Clone, Default)]
        pub struct Library {
            $(pub $plural: Catalog<Entry<row_of!($kind)>>,)*
            pub former_names: Arc<FormerNames>,
        }

        /// An entry of any kind, for what differs between the kinds. A match on it must name them all.
        #[allow(dead_code, reason = "a kind that needs nothing done has no use for its entry")]
        pub enum AnyEntry<'a> {
            $($kind(&'a Entry<row_of!($kind)>),)*
        }

        $(impl InLibrary for menagerie_model::$kind {
            type Row = row_of!($kind);

            fn catalog(library: &Library) -> &Catalog<Entry<Self::Row>> {
                &library.$plural
            }

            fn catalog_mut(library: &mut Library) -> &mut Catalog<Entry<Self::Row>> {
                &mut library.$plural
            }

            fn any(entry: &Entry<Self::Row>) -> AnyEntry<'_> {
                AnyEntry::$kind(entry)
            }
        }

        impl Row for menagerie_model::$kind {
            type Prepared = <Self as Document>::Derived;

            fn prepare(&self) -> Result<Self::Prepared, Invalid> {
                self.validate().and_then(|()| self.derive())
            }

            fn refers_to(&self) -> impl Iterator<Item = Reference<'_>> {
                self.references()
            }
        })*
    };
}
all_kinds!(library);
