#include "runtime/ranks/launch.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "runtime/core/error.hpp"
#include "runtime/host/small_files.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {
namespace {

/// MPI starts once in the life of a process.
Bytes taken_by_mpi = 0;

/// Beside the program in a build, and under lib once installed.
std::optional<std::filesystem::path> find_mpi_module() {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* path : {"sinoflow-mpi.so", "../lib/sinoflow/sinoflow-mpi.so"}) {
    if (std::filesystem::exists(folder / path, ignored)) return folder / path;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Launch> current_launch() {
  // mpirun starts its own helpers with srun, so its word comes first.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* const text = std::getenv(variable))
      return Launch{leading_number(text).value_or(1), variable};
  }
  return std::nullopt;
}

std::optional<Launch> launch_of_several() {
  const std::optional<Launch> launch = current_launch();
  return launch && launch->tasks > 1 ? launch : std::nullopt;
}

bool has_mpi() { return find_mpi_module().has_value(); }

std::unique_ptr<Wire> join_other_ranks() {
  const std::optional<Launch> launch = launch_of_several();
  if (!launch) return nullptr;
  const Bytes before = resident_bytes();
  const auto refusal = [&](const std::string& cause, const std::string& mend) {
    return Error(fmt::format("this is one of {} tasks ({}), but {}", launch->tasks, launch->variable, cause),
                 mend + " Or start one task, and give it all the cores.");
  };
  const std::optional<std::filesystem::path> path = find_mpi_module();
  if (!path)
    throw refusal("this build has no MPI",
                  "Install the package sinoflow-mpi, or build where mpicc is on the PATH.");
  // It stays loaded, and the library's own modules look for the library's symbols.
  void* const module = dlopen(path->c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const starter = module == nullptr ? nullptr : dlsym(module, wire_starter_name);
  if (starter == nullptr)
    throw refusal(fmt::format("MPI does not load: {}", dlerror()), "Load the MPI that it was built with.");
  std::unique_ptr<Wire> wire(reinterpret_cast<WireStarter>(starter)());
  if (!wire) throw refusal("this MPI lacks MPI_THREAD_SERIALIZED", "Build with one that has it.");
  if (wire->size() != launch->tasks) {
    throw refusal(fmt::format("MPI joins {} of them, so several would write the same files", wire->size()),
                  "Start them with 'srun --mpi=pmix', or with the mpirun of the MPI that it was built with.");
  }
  taken_by_mpi = std::max(resident_bytes(), before) - before;
  return wire;
}

Bytes resident_from_starting_mpi() { return taken_by_mpi; }

}  // namespace sinoflow
