#include "replay/hardware/writes.hpp"

#include <vector>

namespace overlapsim {

void Writes::start(const Call& call) {
  const int id = calls_.take();
  calls_[id] = call;
  const bool is_to_disk = context_.action<Write>(call).store == Store::file_system;
  context_.kernel.start_timer(is_to_disk ? context_.setup.platform.storage.latency : 0, token(Signal::write_moves, id));
}

void Writes::move(int id) {
  const auto write = context_.own_action<Write>(calls_[id]);
  const int node = context_.node(calls_[id].who);
  std::vector<Use> uses;
  if (write.store == Store::memory) {
    uses = {{resources_.of_node(NodePart::memory, node), 1}};
  } else {
    uses = {{resources_.of_node(NodePart::storage_link, node), 1},
            {resources_.of_file_system(), context_.folding.copies()}};
  }
  std::erase_if(uses, [](const Use& use) { return use.resource == none; });
  const double bound = write.store == Store::memory ? context_.setup.platform.node.core_bandwidth : unlimited;
  if (uses.empty() || write.bytes == 0) {
    end(id);
  } else {
    context_.kernel.start_flow(uses, write.bytes, bound, token(Signal::write_ends, id));
  }
}

void Writes::end(int id) {
  context_.complete(calls_[id], context_.note_event(calls_[id]));
  calls_.give_back(id);
}

}  // namespace overlapsim
