//! The gRPC services. They find out who calls, and hand the call to the [`App`](crate::app::App) or to the leader.

mod commands;
mod workers;

use opposition_proto::MAX_MESSAGE_BYTES;
use opposition_proto::control_server::ControlServer;
use opposition_proto::debrief_server::DebriefServer;
use opposition_proto::fleet_server::FleetServer;
use opposition_proto::runs_server::RunsServer;
use opposition_proto::work_server::WorkServer;
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::access::Caller;
use crate::app::Endpoint;

type Answer<T> = Result<Response<T>, Status>;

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
