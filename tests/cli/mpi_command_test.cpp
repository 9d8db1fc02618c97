#include "support.hpp"

#include <nlohmann/json.hpp>

#ifdef SPARGO_MPIEXEC

namespace spargo::test {
namespace {

Finished on_ranks(const Folder& folder, int ranks, const std::string& arguments) {
  return shell(folder, "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 " SPARGO_MPIEXEC
                       " --oversubscribe -n " +
                           std::to_string(ranks) + " spargo-mpi solve --device cpu " + arguments);
}

Values numbers_in(const Folder& folder, const std::string& name) {
  return widened(read_dense<double>(Device("cpu"), folder.path(name)).to_host());
}

TEST(MpiCommand, GivesWhatTheCommandGivesOnce) {
  const Folder folder;
  shell(folder, "spargo convert gallery:elasticity3d:4 a.mtx.gz; seq 192 > b.txt");
  const std::string flags = "a.mtx.gz -b b.txt --dA gallery:block3:4 --precond jacobi --rtol 1e-11 --json ";
  const Finished alone =
      shell(folder, "spargo solve --device cpu " + flags + "-o x.mtx --dx dx.mtx --report r.html");
  const Finished spread = on_ranks(folder, 3, flags + "-o x3.mtx --dx dx3.mtx --report r3.html");
  ASSERT_EQ(spread.status, 0) << spread.err;
  const auto wanted = nlohmann::json::parse(alone.out), found = nlohmann::json::parse(spread.out);
  for (const auto& item : wanted.items()) EXPECT_TRUE(found.contains(item.key())) << item.key();
  for (const char* key : {"rows", "entries", "method", "b"}) EXPECT_EQ(found[key], wanted[key]);
  EXPECT_TRUE(near(numbers_in(folder, "x3.mtx"), numbers_in(folder, "x.mtx"), 1e-8));
  EXPECT_TRUE(near(numbers_in(folder, "dx3.mtx"), numbers_in(folder, "dx.mtx"), 1e-8));
  const auto picture = [&](const char* name) {
    const std::string page = folder.read(name);
    const std::size_t first = page.find("<svg class=\"pattern");
    return page.substr(first, page.find("</svg>", first) - first);
  };
  EXPECT_EQ(found["row_scales"], wanted["row_scales"]);
  EXPECT_EQ(picture("r3.html"), picture("r.html"));
}

TEST(MpiCommand, RanksWithOtherArgumentsOrFilesAllFail) {
  const Folder folder;
  const std::string other_rank = " : -n 1 spargo-mpi solve ";
  for (const char* arguments : {"gallery:poisson2d:4", "gallery:poisson2d:3 -o x.mtx", "--help"}) {
    const Finished refused = on_ranks(folder, 1, "gallery:poisson2d:3" + other_rank + arguments);
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("the same arguments"), std::string::npos) << refused.err;
  }
  EXPECT_EQ(
      on_ranks(folder, 1, "gallery:poisson2d:3" + other_rank + "gallery:poisson2d:3 --device=cpu:0").status,
      0);
  shell(folder,
        "mkdir other; spargo convert gallery:poisson2d:3 a.mtx; spargo convert gallery:poisson2d:4 "
        "other/a.mtx");
  EXPECT_NE(on_ranks(folder, 1, "a.mtx : -wdir other -n 1 spargo-mpi solve a.mtx --device cpu")
                .err.find("the same files"),
            std::string::npos);
}

TEST(MpiCommand, HasTheCommandsExitStatuses) {
  const Folder folder;
  EXPECT_EQ(on_ranks(folder, 4, "gallery:elasticity3d:5 --precond amg").status, 0);
  EXPECT_EQ(
      on_ranks(folder, 2, "gallery:poisson2d:3 --precond block-jacobi --block-jacobi-offsets 0,3,6,9").status,
      0);
  EXPECT_EQ(on_ranks(folder, 2, "gallery:poisson2d:30 --precond jacobi --max-iters 2").status, 1);
  shell(folder, "mkfifo pipe");
  folder.write("bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n2 2 x\n");
  for (const auto& [arguments, cause] : {std::pair{"bad.mtx", "spargo: bad.mtx:4"},
                                         {"gallery:poisson2d:3 -o no/x.mtx", "no/x.mtx"},
                                         {"gallery:poisson2d:3 -b pipe", "cannot be a pipe"},
                                         {"gallery:poisson2d:3 --nonsense", "--nonsense"}}) {
    const Finished refused = on_ranks(folder, 2, arguments);
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find(cause), std::string::npos) << refused.err;
    EXPECT_EQ(refused.err.find(cause), refused.err.rfind(cause)) << refused.err;
  }
}

}  // namespace
}  // namespace spargo::test

#endif
