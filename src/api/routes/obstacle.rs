//! Obstacles.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::Obstacle;

use super::{Routes, TheShow};
use crate::api::error::Result;
use crate::api::{List, Status};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_obstacles, put_obstacle)).routes(routes!(get_obstacle, delete_obstacle))
}

document_routes! {
    Obstacle, "obstacle", "/obstacle", "/obstacle/{id}";
    list {
        /// List the obstacles by name
        list_obstacles
    }
    put {
        /// Create or replace an obstacle
        put_obstacle
    }
    get {
        /// Get an obstacle
        get_obstacle
    }
    delete {
        /// Delete an obstacle
        delete_obstacle
    }
}
