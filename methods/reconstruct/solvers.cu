#include "kernels/solvers/cgls.hpp"
#include "kernels/solvers/plain_backprojection.hpp"
#include "kernels/solvers/subset_solver.hpp"
#include "methods/reconstruct/iterative_reconstructor.cuh"

namespace sinoflow::cuda {
namespace {

const SolverRegistration<Sirt> sirt;
const SolverRegistration<Mlem> mlem;
const SolverRegistration<Cgls> cgls;
const SolverRegistration<PlainBackprojection> plain_backprojection;

}  // namespace
}  // namespace sinoflow::cuda
