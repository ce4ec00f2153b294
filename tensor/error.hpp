// heed::Error and heed::Scope, which every folder uses.
#pragma once

#include "base/error.hpp"
