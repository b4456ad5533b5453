//! A child's standard streams, each served by a thread, for systems that cannot poll a pipe.
//!
//! The methods are those of `polled_streams`. The threads end when the child does.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::Builder;
use std::time::Duration;

/// A child that writes faster than we read has to wait.
const CHUNKS_IN_FLIGHT: usize = 16;

enum Event {
    Output(Vec<u8>),
    Errors(Vec<u8>),
    OutputEnded,
}

pub(crate) struct Streams {
    input: Sender<Vec<u8>>,
    events: Receiver<Event>,
    output: VecDeque<u8>,
    errors: VecDeque<u8>,
    has_ended: bool,
}

impl Streams {
    pub(crate) fn attach(command: &mut Command) -> io::Result<Self> {
        let (input_reader, mut input_writer) = io::pipe()?;
        let (output, output_writer) = io::pipe()?;
        let (errors, errors_writer) = io::pipe()?;
        command.stdin(input_reader).stdout(output_writer).stderr(errors_writer);

        let (input, unsent) = mpsc::channel::<Vec<u8>>();
        let (sender, events) = mpsc::sync_channel(CHUNKS_IN_FLIGHT);
        let errors_sender = sender.clone();
        Builder::new().spawn(move || unsent.iter().try_for_each(|bytes| input_writer.write_all(&bytes)))?;
        Builder::new().spawn(move || forward(errors, &errors_sender, Event::Errors))?;
        Builder::new().spawn(move || {
            forward(output, &sender, Event::Output);
            let _ = sender.send(Event::OutputEnded);
        })?;
        Ok(Self { input, events, output: VecDeque::new(), errors: VecDeque::new(), has_ended: false })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> usize {
        let _ = self.input.send(bytes.to_vec());
        bytes.len()
    }

    pub(crate) fn poll(&mut self, timeout: Duration, _wants_room: bool) -> [bool; 2] {
        if self.output.is_empty() && self.errors.is_empty() {
            match self.events.recv_timeout(if self.has_ended { Duration::ZERO } else { timeout }) {
                Ok(Event::Output(bytes)) => self.output = bytes.into(),
                Ok(Event::Errors(bytes)) => self.errors = bytes.into(),
                Ok(Event::OutputEnded) => self.has_ended = true,
                Err(_) => {}
            }
        }
        [self.has_ended || !self.output.is_empty(), !self.errors.is_empty()]
    }

    pub(crate) fn read_output(&mut self, buffer: &mut [u8]) -> usize {
        self.output.read(buffer).unwrap_or(0)
    }

    pub(crate) fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        self.errors.read(buffer).unwrap_or(0)
    }
}

fn forward(mut pipe: PipeReader, events: &SyncSender<Event>, event: fn(Vec<u8>) -> Event) {
    let mut chunk = [0; 16 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut chunk)
        && events.send(event(chunk[..count].to_vec())).is_ok()
    {}
}
