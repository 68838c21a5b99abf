#include "cpu-device/runtime/process/pageable_server.h"

#include "cpu-device/common/protocol.h"

namespace hostrpc::cpu {

PageableServer::PageableServer()
    : socket_(new_socket_pair()), thread_(start_thread([this] { serve(); })) {}

PageableServer::~PageableServer() {
  shutdown(socket_.host_end.get(), SHUT_RDWR);
  thread_.join();
}

// The system does the copying, so an address that the program could not use fails the call.
void PageableServer::serve() const {
  const int socket = socket_.host_end.get();
  for (PageableRequest request{}; recv(socket, &request, sizeof request, 0) == sizeof request;) {
    void *memory = reinterpret_cast<void *>(request.address);
    bool is_written = false;
    if (request.kind == PageableRequest::Kind::kWrite) {
      is_written = recv(socket, memory, request.bytes, 0) > 0;
    } else if (send(socket, memory, request.bytes, MSG_NOSIGNAL) > 0) {
      continue;
    }
    send(socket, &is_written, sizeof is_written, MSG_NOSIGNAL);
  }
}

}  // namespace hostrpc::cpu
