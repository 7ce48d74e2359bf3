#include "runtime/distributed/launch.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "runtime/core/error.hpp"
#include "runtime/host/own_binary.hpp"
#include "runtime/host/small_files.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::inline runtime {
namespace {

/// MPI starts once in the life of a process.
Bytes taken_by_mpi = 0;

/// Beside this code in a build and in the Python package, and under lib once installed.
std::optional<std::filesystem::path> find_mpi_module() {
  std::error_code ignored;
  const std::filesystem::path folder = own_binary().path.parent_path();
  for (const char* path : {"sinoflow-mpi.so", "../lib/sinoflow/sinoflow-mpi.so"}) {
    if (std::filesystem::exists(folder / path, ignored)) return folder / path;
  }
  return std::nullopt;
}

std::optional<Launcher> launch_by_size(const char* variable) {
  const std::optional<std::size_t> size = number_in_environment(variable);
  return size ? std::optional(Launcher{*size, variable}) : std::nullopt;
}

/// Cray's PALS gives the number of tasks on this node only, and PMIx no number at all.
std::optional<Launcher> launch_by_rank(const char* variable) {
  const std::optional<std::size_t> rank = number_in_environment(variable);
  if (!rank) return std::nullopt;
  return Launcher{std::max(*rank + 1, number_in_environment("PALS_LOCAL_SIZE").value_or(1)), variable, rank};
}

bool is_pmix_of_another_launcher() {
  const char* const name = std::getenv("PMIX_NAMESPACE");
  return name != nullptr && !std::string_view(name).starts_with("slurm");
}

}  // namespace

std::string Launcher::description() const {
  return fmt::format("this is one of {}{} tasks ({})", rank ? "at least " : "", tasks, variable);
}

std::optional<Launcher> current_launch() {
  // The other launchers may run within a step of SLURM, or start their helpers with srun, so they come first.
  for (const std::optional<Launcher>& launch :
       {launch_by_size("OMPI_COMM_WORLD_SIZE"), launch_by_size("PMI_SIZE"), launch_by_rank("PALS_RANKID"),
        is_pmix_of_another_launcher() ? launch_by_rank("PMIX_RANK") : std::nullopt,
        launch_by_size("SLURM_STEP_NUM_TASKS"), launch_by_rank("PMIX_RANK"), launch_by_rank("PMI_RANK")}) {
    if (launch) return launch;
  }
  return std::nullopt;
}

std::optional<Launcher> launch_of_several() {
  const std::optional<Launcher> launch = current_launch();
  return launch && launch->tasks > 1 ? launch : std::nullopt;
}

bool has_mpi() { return find_mpi_module().has_value(); }

std::unique_ptr<Transport> join_other_ranks() {
  const std::optional<Launcher> launch = current_launch();
  // Only MPI can tell a first rank whether there are others. Without it those refuse, and the first works
  // alone.
  if (!launch || (launch->tasks <= 1 && !(launch->rank && has_mpi()))) return nullptr;
  const Bytes before = resident_bytes();
  const auto refusal = [&](const std::string& cause, const std::string& hint) {
    return Error(fmt::format("{}, but {}", launch->description(), cause),
                 hint + " Or start one task, and give it all the cores.");
  };
  const std::optional<std::filesystem::path> path = find_mpi_module();
  if (!path)
    throw refusal("this build has no MPI",
                  "Install the package sinoflow-mpi, or build where mpicc is on the PATH.");
  // It stays loaded, and the library's own modules look for the library's symbols.
  void* const module = dlopen(path->c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const starter = module == nullptr ? nullptr : dlsym(module, transport_starter_name);
  if (starter == nullptr)
    throw refusal(fmt::format("MPI does not load: {}", dlerror()), "Load the MPI that it was built with.");
  std::unique_ptr<Transport> transport(reinterpret_cast<TransportStarter>(starter)());
  if (!transport) throw refusal("this MPI lacks MPI_THREAD_SERIALIZED", "Build with one that has it.");
  if (launch->rank ? transport->size() < launch->tasks : transport->size() != launch->tasks) {
    throw refusal(
        fmt::format("MPI joins {} of them, so several would write the same files", transport->size()),
        "Start them with 'srun --mpi=pmix', or with the mpirun of the MPI that it was built with.");
  }
  taken_by_mpi = std::max(resident_bytes(), before) - before;
  if (transport->size() == 1) transport.reset();
  return transport;
}

Bytes resident_from_starting_mpi() { return taken_by_mpi; }

}  // namespace sinoflow::inline runtime
