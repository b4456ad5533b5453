//! The gRPC services.

mod control;
mod fleet;

use std::sync::Arc;

use opposition_proto::MAX_MESSAGE_BYTES;
use opposition_proto::control_server::ControlServer;
use opposition_proto::fleet_server::FleetServer;
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::access::{Gate, Role, StoredTokens};
use crate::leader::LeaderHandle;
use crate::store::Store;

type Answer<T> = Result<Response<T>, Status>;

/// All that a call, or a page's request, can reach from one listening address.
#[derive(Clone)]
pub(crate) struct Service {
    pub store: Arc<Store>,
    pub leader: LeaderHandle,
    pub tokens: StoredTokens,
    pub gate: Arc<Gate>,
}

impl Service {
    pub fn routes(self) -> Routes {
        Routes::new(FleetServer::new(self.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(ControlServer::new(self).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    fn admit<T>(&self, request: &Request<T>, needed: Role) -> Result<Role, Status> {
        if let Some(connection) = request.remote_addr() {
            self.gate.count_call(connection)?;
        }
        let authorization = request.metadata().get("authorization").map(|header| header.to_str().unwrap_or_default());
        self.gate.admit(authorization, needed)
    }

    /// The message of a call that may go ahead.
    fn open<T>(&self, request: Request<T>, needed: Role) -> Result<T, Status> {
        self.admit(&request, needed).map(|_| request.into_inner())
    }
}
