//! Puts together what `logs` shows.

use opposition_proto::Fault;
use opposition_spec::definition::{Definition, label_of_players};
use opposition_spec::status::{FaultLog, RunLogs, number};

use super::{App, Result};
use crate::access::Caller;
use crate::scheduler::RunId;
use crate::store::StoredFault;

impl App {
    pub async fn logs(&self, caller: &Caller, run: RunId) -> Result<RunLogs> {
        let store = self.reader(caller)?;
        let definition = store.definition(run).await?;
        let (faults, unlisted_faults) = store.latest_faults(run).await?;
        let mut logs = RunLogs::default();
        logs.run = run.0;
        logs.messages = store.worker_messages(run).await?;
        logs.faults = faults.into_iter().map(|fault| fault_log(&definition, fault)).collect();
        logs.unlisted_faults = unlisted_faults;
        Ok(logs)
    }
}

fn fault_log(definition: &Definition, fault: StoredFault) -> FaultLog {
    let mut log = FaultLog::default();
    log.pair = fault.pair;
    log.worker = fault.worker;
    log.player.clone_from(&definition.players[fault.player].name);
    log.cause = fault.cause;
    log.limit.clone_from(&definition.limit(fault.limit).label);
    if let Some(work) = fault.work {
        // The first player has White in the first game.
        log.side = if fault.game == fault.player { "white" } else { "black" }.to_owned();
        let values = definition
            .parameters()
            .iter()
            .zip(&work.values()[fault.player])
            .map(|(p, &value)| (p.name.clone(), number(value)))
            .collect();
        log.values = values;
    }
    let Some(details) = fault.details else { return log };

    let assigned = definition.limit(fault.limit).assigned;
    let limits = [details.first_limit.or(assigned), details.second_limit.or(assigned)];
    if let [Some(first), Some(second)] = limits {
        log.limit = label_of_players(&[first, second]);
    }
    if let Some(pair) = &details.faulty_pair {
        let mut pgn = Vec::new();
        if opposition_play::write_played_pgn(&mut pgn, definition.name(), &definition.spec().rules, pair, limits)
            .is_ok()
        {
            log.pgn = String::from_utf8_lossy(&pgn).into_owned();
        }
    }
    if let Some(of_game) = details.faults.into_iter().find(|of_game: &Fault| of_game.game as usize == fault.game) {
        log.standard_error = of_game.standard_error;
        log.start_command = of_game.start_command;
        log.commands = of_game.commands;
    }
    log
}
