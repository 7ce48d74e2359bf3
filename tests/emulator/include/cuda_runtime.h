// Stands in for the toolkit's header of this name, with as much of CUDA as sinoflow uses.
#pragma once

#include "tests/emulator/language/calls.hpp"
#include "tests/emulator/language/cooperation.hpp"
#include "tests/emulator/language/intrinsics.hpp"
#include "tests/emulator/language/keywords.hpp"
#include "tests/emulator/language/launch.hpp"
#include "tests/emulator/language/tensor_cores.hpp"
#include "tests/emulator/language/vector_types.hpp"
