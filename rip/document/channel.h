#pragma once
#include "io/file/descriptor.h"
#include "rip/document/document.pb.h"

namespace pressfeed::rip::document {

// Between pressfeed and an interpreter: messages on a socket, strips in shared memory, and files in the
// interpreter's scratch folder.

constexpr std::size_t kSharedBytes = 48 << 20;
constexpr const char* kResultFile = "result";

/// False if the other end has gone.
bool send_message(const io::Descriptor& socket, const google::protobuf::MessageLite& message);
/// The same, also if the socket's time for receiving runs out or the message is malformed.
bool receive_message(const io::Descriptor& socket, google::protobuf::MessageLite& message);

}  // namespace pressfeed::rip::document
