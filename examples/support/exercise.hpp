#pragma once

/// What an exercise throws until you have written it.
struct NotWritten {};
