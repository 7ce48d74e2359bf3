#pragma once

#include <cstdlib>

#include "tests/program/workbench.hpp"

namespace sinoflow::testing {

#ifdef SINOFLOW_MPIRUN
inline constexpr std::string_view mpirun_program = SINOFLOW_MPIRUN;
#else
inline constexpr std::string_view mpirun_program;
#endif

/// For tests that start mpirun. They are skipped where they cannot.
class MpiBench : public Workbench {
 protected:
  void SetUp() override {
    if (mpirun_program.empty()) GTEST_SKIP() << "this build has no MPI";
    if (is_sanitized) GTEST_SKIP() << "the sanitizers would report the MPI library's leaks";
    // For Open MPI 4 and 5: as any user, on any number of cores, and without a search for networks.
    for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                      {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                                      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                      {"OMPI_MCA_pml", "ob1"},
                                      {"OMPI_MCA_btl", "^tcp,openib,ofi,uct,usnic"},
                                      {"MPIEXEC_TIMEOUT", "120"}})
      setenv(name, value, 1);
  }
};

}  // namespace sinoflow::testing
