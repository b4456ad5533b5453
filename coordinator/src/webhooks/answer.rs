//! What a webhook's answer asks of us, by the rules of HTTP, Discord and Slack.

use std::time::{Duration, SystemTime};

use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderMap, StatusCode};

/// No answer silences a webhook for longer.
const LONGEST_PAUSE: Duration = Duration::from_secs(86_400);

pub(super) struct Answer {
    pub status: StatusCode,
    /// Nothing may be posted for this long.
    pub pause: Duration,
}

#[derive(Debug, PartialEq)]
pub(super) enum Outcome {
    Accepted,
    /// The same post may succeed later.
    Deferred,
    /// The same post would be refused again.
    Refused,
    /// The webhook has been deleted, or its channel archived. Discord restricts those who go on calling it.
    Gone,
}

impl Answer {
    pub(super) fn read(status: StatusCode, headers: &HeaderMap, now: SystemTime) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
        let until_date = |text: &str| httpdate::parse_http_date(text).ok()?.duration_since(now).ok();
        let retry_after = header(RETRY_AFTER.as_str()).and_then(|text| seconds(text).or_else(|| until_date(text)));
        // Discord says beforehand when it will take no more.
        let is_used_up = header("x-ratelimit-remaining") == Some("0");
        let refill = header("x-ratelimit-reset-after").filter(|_| is_used_up).and_then(seconds);
        Self { status, pause: retry_after.max(refill).unwrap_or_default().min(LONGEST_PAUSE) }
    }

    pub(super) fn outcome(&self) -> Outcome {
        match self.status {
            status if status.is_success() => Outcome::Accepted,
            status if status.is_server_error() => Outcome::Deferred,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT => Outcome::Deferred,
            StatusCode::NOT_FOUND | StatusCode::GONE => Outcome::Gone,
            _ => Outcome::Refused,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: u16, headers: &[(&'static str, &str)]) -> Answer {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Answer::read(StatusCode::from_u16(status).unwrap(), &headers, SystemTime::UNIX_EPOCH)
    }

    #[test]
    fn only_a_post_that_may_yet_succeed_is_repeated() {
        for (statuses, outcome) in [
            (&[200, 204][..], Outcome::Accepted),
            (&[408, 429, 500, 503], Outcome::Deferred),
            (&[301, 400, 401, 403, 413], Outcome::Refused),
            (&[404, 410], Outcome::Gone),
        ] {
            assert!(statuses.iter().all(|&status| answer(status, &[]).outcome() == outcome), "{statuses:?}");
        }
    }

    #[test]
    fn a_pause_is_read_in_each_of_its_forms_and_nonsense_is_none() {
        let pause = |text| answer(429, &[("retry-after", text)]).pause.as_secs_f64();
        assert_eq!(["30", "1.5", "Thu, 01 Jan 1970 00:02:00 GMT", "1e12"].map(pause), [30.0, 1.5, 120.0, 86_400.0]);
        assert_eq!(["-1", "NaN", "soon", ""].map(pause), [0.0; 4]);
        let with_posts_left = |left| answer(204, &[("x-ratelimit-remaining", left), ("x-ratelimit-reset-after", "2")]);
        assert_eq!(["0", "4"].map(|left| with_posts_left(left).pause.as_secs()), [2, 0]);
    }
}
