//! Logs what is wrong with an input, without letting a sender fill the log.

use std::fmt::Display;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const WINDOW: Duration = Duration::from_secs(10);

/// How many different lines are logged in a window.
const MOST_LINES: usize = 8;

pub struct LogLimiter {
    input: &'static str,
    recent: Mutex<Vec<(Instant, String)>>,
}

impl LogLimiter {
    pub fn new(input: &'static str) -> Self {
        Self { input, recent: Mutex::default() }
    }

    pub fn log(&self, cause: impl Display) {
        if let Some(line) = self.admit(Instant::now(), cause) {
            tracing::warn!("{}: {line}", self.input);
        }
    }

    fn admit(&self, now: Instant, cause: impl Display) -> Option<String> {
        let mut recent = self.recent.lock();
        recent.retain(|(logged_at, _)| now - *logged_at < WINDOW);
        let line = (recent.len() < MOST_LINES).then(|| cause.to_string());
        let line = line.filter(|line| recent.iter().all(|(_, logged)| logged != line))?;
        recent.push((now, line.clone()));
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_takes_each_line_once_and_only_so_many() {
        let (log_limiter, start) = (LogLimiter::new("OSC"), Instant::now());
        assert_eq!((0..99).filter_map(|_| log_limiter.admit(start, "the same")).count(), 1);
        assert_eq!((0..99).filter_map(|number| log_limiter.admit(start, number)).count(), MOST_LINES - 1);
        assert_eq!(log_limiter.admit(start + WINDOW, "the same").as_deref(), Some("the same"));
    }
}
