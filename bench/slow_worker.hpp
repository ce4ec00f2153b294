#pragma once

/// Makes the first worker like a laptop's efficiency core: from now on, a timer takes half of every
/// 200 microseconds from it. Call it before anything else has used threads.
void slow_one_worker();
