//! The gRPC services. They find out who calls, and hand the call to the [`App`](crate::app::App) or to the leader.

mod commands;
mod runs;
mod workers;

use opposition_proto::control_server::ControlServer;
use opposition_proto::debrief_server::DebriefServer;
use opposition_proto::fleet_server::FleetServer;
use opposition_proto::runs_server::RunsServer;
use opposition_proto::work_server::WorkServer;
use opposition_proto::{Json, MAX_MESSAGE_BYTES};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::access::Caller;
use crate::app::Endpoint;

type Answer<T> = Result<Response<T>, Status>;

fn json(value: &impl serde::Serialize) -> Answer<Json> {
    Ok(Response::new(Json { text: serde_json::to_string(value).expect("a status is plain data") }))
}

pub(crate) fn routes(endpoint: Endpoint) -> Routes {
    Routes::new(FleetServer::new(endpoint.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(WorkServer::new(endpoint.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(DebriefServer::new(endpoint.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(ControlServer::new(endpoint.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(RunsServer::new(endpoint).max_decoding_message_size(MAX_MESSAGE_BYTES))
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
