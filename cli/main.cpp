#include "commands.hpp"

int main(int argc, char** argv) {
  return spargo::cli::reporting_errors([&] { return spargo::cli::run(argc, argv, nullptr); });
}
