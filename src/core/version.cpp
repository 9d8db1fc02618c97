#include <spargo/types.hpp>

const char* spargo::version() { return SPARGO_VERSION; }
