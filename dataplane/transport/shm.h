#pragma once
#include "dataplane/transport/transport.h"

namespace pressfeed::dataplane {

// The producer maps the consumer's ring and renders into the slot, so a pull has nothing left to move.
std::unique_ptr<Sender> make_shm_sender();
std::unique_ptr<Receiver> make_shm_receiver();

}  // namespace pressfeed::dataplane
