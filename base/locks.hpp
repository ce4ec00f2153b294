// Locks that are safe in a program that calls fork().
#pragma once

#include <mutex>

namespace heed::base {

/// The mutex that guards the object at this address. Objects share a few mutexes, so hold only one
/// at a time, and briefly.
///
/// A child of fork() has only the thread that forked, so an ordinary mutex that another thread held
/// would stay locked in it for ever. fork() waits until these are free.
std::mutex& mutex_for(const void* object);

}  // namespace heed::base
