//! The gRPC services. They find out who calls, and hand the call to the [`App`](crate::app::App) or to the leader.

mod control;
mod fleet;

use opposition_proto::control_server::ControlServer;
use opposition_proto::fleet_server::FleetServer;
use opposition_proto::{Json, MAX_MESSAGE_BYTES, check_command_protocol, check_worker_protocol};
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Response, Status};

use crate::access::Caller;
use crate::app::Endpoint;

type Answer<T> = Result<Response<T>, Status>;

fn json(value: &impl serde::Serialize) -> Answer<Json> {
    Ok(Response::new(Json { text: serde_json::to_string(value).expect("an answer is plain data") }))
}

pub(crate) fn routes(endpoint: Endpoint) -> Routes {
    let fleet = FleetServer::new(endpoint.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let control = ControlServer::new(endpoint).max_decoding_message_size(MAX_MESSAGE_BYTES);
    Routes::new(InterceptedService::new(fleet, check_worker_protocol))
        .add_service(InterceptedService::new(control, check_command_protocol))
}

impl Endpoint {
    /// Who calls, and their message.
    fn open<T>(&self, request: Request<T>) -> Result<(Caller, T), Status> {
        if let Some(connection) = request.remote_addr() {
            self.gate.count_call(connection)?;
        }
        let authorization = request.metadata().get("authorization").map(|header| header.to_str().unwrap_or_default());
        Ok((self.gate.identify(authorization)?, request.into_inner()))
    }
}
