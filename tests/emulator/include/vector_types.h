// Thrust includes this, and must not get the toolkit's.
#pragma once

#include <cuda_runtime.h>
