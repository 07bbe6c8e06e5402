//! What uses a document, for every kind.

use axum::Json;
use axum::extract::{Path, State};

use super::{Routes, TheShow};
use crate::api::List;
use crate::api::error::Result;
use crate::show::User;

macro_rules! routes_of_all {
    ($($kind:ident $noun:literal $plural:ident,)*) => {
        $(
            /// List the documents that would break if this one were deleted
            #[utoipa::path(
                get, path = concat!("/", $noun, "/{id}/user"), tag = "history",
                operation_id = concat!("list_", $noun, "_users"), responses((status = 200, body = List<User>)),
            )]
            async fn $plural(State(show): TheShow, Path(id): Path<String>) -> Result<Json<List<User>>> {
                Ok(Json(List::from_iter(show.library.users_of::<menagerie_model::$kind>(&id)?)))
            }
        )*

        pub fn routes() -> Routes {
            Routes::new()$(.routes(routes!($plural)))*
        }
    };
}
menagerie_model::all_kinds!(routes_of_all);
