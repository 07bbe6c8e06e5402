//! Keeps a console that repeats a mistake 50 times a second from being told 50 times a second.

use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(1);

/// How many different messages with one cause are sent in a window.
const MOST_PER_CAUSE: usize = 4;

/// Each cause has its own allowance, so that a flood of one cannot hide another.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Message,
    Data,
    Target,
    Refusal,
}

#[derive(Default)]
pub struct NoticeLimiter {
    recent: Vec<(Instant, Cause, String)>,
}

impl NoticeLimiter {
    pub fn allows(&mut self, now: Instant, cause: Cause, message: &str) -> bool {
        self.recent.retain(|(sent_at, ..)| now - *sent_at < WINDOW);
        let alike = || self.recent.iter().filter(|(_, recent_cause, _)| *recent_cause == cause);
        let allowed = alike().count() < MOST_PER_CAUSE && alike().all(|(.., recent)| recent != message);
        if allowed {
            self.recent.push((now, cause, message.to_owned()));
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_mistake_is_told_once_a_second_and_hides_no_other() {
        let (mut limiter, start) = (NoticeLimiter::default(), Instant::now());
        let at = |tick: u32| start + Duration::from_millis(20) * tick;
        assert_eq!((0..150).filter(|tick| limiter.allows(at(*tick), Cause::Data, "bad")).count(), 3);
        assert_eq!((0..99).filter(|n| limiter.allows(at(150), Cause::Message, &n.to_string())).count(), 4);
        assert!(limiter.allows(at(150), Cause::Target, "unknown"));
    }
}
