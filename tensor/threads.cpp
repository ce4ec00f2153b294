#include "tensor/threads.hpp"

#include "base/parallel.hpp"
#include "tensor/error.hpp"

namespace heed {

void set_num_threads(int count) {
  constexpr int most = 1024;
  if (count < 1 || count > most) {
    throw Error("set_num_threads: got {}, but the count must be from 1 to {}", count, most);
  }
  base::set_thread_count(count);
}

int get_num_threads() { return base::thread_count(); }

}  // namespace heed
