//! Prints what asking and telling cost a pair, and the size of a checkpoint, as the parameters grow in number.

use std::time::Instant;

use opposition_optimiser::{Config, Method, Parameter, Tuner};

const PAIRS: u64 = 2000;

fn main() {
    for method in [Method::Guided, Method::Classic { opposition: true, history: true }, Method::Spsa] {
        for count in [20, 200, 2000] {
            let parameter = Parameter { start: 50.0, min: 0.0, max: 100.0, integer: true, ..Parameter::default() };
            let parameters = vec![parameter; count];
            let mut tuner = Tuner::new(Config { method, parameters, pairs: PAIRS, window: 100, seed: 1 });
            let started = Instant::now();
            while let Some(trial) = tuner.ask() {
                tuner.tell(trial.pair, (trial.pair % 5) as u8).expect("the pair was just asked");
            }
            let micros = started.elapsed().as_secs_f64() * 1e6 / PAIRS as f64;
            let kib = serde_json::to_string(&tuner).expect("a tuner serialises").len() / 1024;
            println!("{:8}{count:5} parameters {micros:7.1} µs a pair {kib:5} KiB a checkpoint", method.name());
        }
    }
}
