#include "base/locks.hpp"

#include <array>
#include <cstdint>

#include <pthread.h>

namespace heed::base {
namespace {

struct alignas(64) OwnCacheLine {
  std::mutex mutex;
};

std::array<OwnCacheLine, 31> shared_mutexes;  // a prime, so that aligned addresses reach them all

void lock_all() {
  for (OwnCacheLine& each : shared_mutexes) each.mutex.lock();
}

void unlock_all() {
  for (OwnCacheLine& each : shared_mutexes) each.mutex.unlock();
}

[[maybe_unused]] const int locks_await_fork = pthread_atfork(lock_all, unlock_all, unlock_all);

}  // namespace

std::mutex& mutex_for(const void* object) {
  return shared_mutexes[reinterpret_cast<std::uintptr_t>(object) % shared_mutexes.size()].mutex;
}

}  // namespace heed::base
