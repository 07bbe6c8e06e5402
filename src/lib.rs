mod engine;
mod formats;
mod model;
mod os;
mod output;
mod runtime;
mod store;
#[cfg(test)]
mod testing;
