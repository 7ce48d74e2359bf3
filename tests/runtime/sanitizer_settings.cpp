// The system's oneTBB is not instrumented, so ThreadSanitizer cannot see how it orders its own calls to the C
// library.
extern "C" const char* __tsan_default_suppressions() { return "called_from_lib:libtbb.so\n"; }
