#include "methods/iterative/cgls.hpp"
#include "methods/iterative/iterative_reconstructor.cuh"
#include "methods/iterative/plain_backprojection.hpp"
#include "methods/iterative/subset_solver.hpp"

namespace sinoflow::cuda {
namespace {

const SolverRegistration<Sirt> sirt;
const SolverRegistration<Mlem> mlem;
const SolverRegistration<Cgls> cgls;
const SolverRegistration<PlainBackprojection> plain_backprojection;

}  // namespace
}  // namespace sinoflow::cuda
