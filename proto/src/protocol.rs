//! The one number by which a coordinator, its workers and commands know that they understand each other.

use std::cmp::Ordering;

use tonic::metadata::MetadataMap;
use tonic::{Request, Status};

/// It rises with every change to a call, to the JSON that a call carries, or to the arbiter.
pub const PROTOCOL: u32 = 3;

/// Every call has it, so a caller is also found out if its coordinator is replaced while it runs.
const HEADER: &str = "opposition-protocol";

pub(crate) fn name_protocol(headers: &mut MetadataMap) {
    headers.insert(HEADER, PROTOCOL.into());
}

/// The interceptor for the service `Fleet`.
pub fn check_worker_protocol(request: Request<()>) -> Result<Request<()>, Status> {
    check(request, "worker")
}

/// The interceptor for the service `Control`.
pub fn check_command_protocol(request: Request<()>) -> Result<Request<()>, Status> {
    check(request, "command")
}

fn check(request: Request<()>, caller: &str) -> Result<Request<()>, Status> {
    let named = request.metadata().get(HEADER).and_then(|number| number.to_str().ok()?.parse().ok());
    match protocol_mismatch(caller, named.unwrap_or(0), PROTOCOL) {
        Some(remedy) => Err(Status::failed_precondition(remedy)),
        None => Ok(request),
    }
}

/// Which side to upgrade, unless the `caller` and its coordinator have the same number.
pub fn protocol_mismatch(caller: &str, of_caller: u32, of_coordinator: u32) -> Option<String> {
    match of_caller.cmp(&of_coordinator) {
        Ordering::Equal => None,
        Ordering::Less => Some(format!("the coordinator speaks a newer protocol; upgrade this {caller} to its build")),
        Ordering::Greater => {
            Some(format!("this {caller} speaks a newer protocol; upgrade the coordinator to its build"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_side_with_the_lower_number_is_to_be_upgraded() {
        let answer = |number: Option<u32>| {
            let mut request = Request::new(());
            if let Some(number) = number {
                request.metadata_mut().insert(HEADER, number.into());
            }
            check_worker_protocol(request).err().map(|status| status.message().to_owned())
        };
        assert_eq!(answer(Some(PROTOCOL)), None);
        assert!(answer(None).unwrap().contains("upgrade this worker"));
        assert!(answer(Some(PROTOCOL - 1)).unwrap().contains("upgrade this worker"));
        assert!(answer(Some(PROTOCOL + 1)).unwrap().contains("upgrade the coordinator"));
    }
}
