#include "support.hpp"

#include <nlohmann/json.hpp>

namespace spargo::test {
namespace {

using Json = nlohmann::json;

class Command : public testing::Test {
 protected:
  Command() {
    folder.write("s.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n");
    folder.write("b.txt", "6\n7\n");
  }

  Json json(const std::string& line, int status = 0) const {
    const Finished run = shell(folder, line + " --json");
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_EQ(run.err, "");
    return Json::parse(run.out);
  }

  Values solution() const { return read_dense<Complex>(Device("cpu"), folder.path("x.mtx")).to_host(); }

  Folder folder;
};

TEST_F(Command, SolvesAndReports) {
  const Json report = json("spargo solve s.mtx -b b.txt -o x.mtx");
  for (const auto& item : Json{
           {"converged", true},
           {"reason", "converged"},
           {"iterations", 2},
           {"method", "cg"},
           {"precond", "jacobi"},
           {"device", "cpu"},
           {"b", "b.txt"}}.get<std::map<std::string, Json>>())
    EXPECT_EQ(report[item.first], item.second);
  for (const char* key : {"relative_residual", "setup_seconds", "solve_seconds"})
    EXPECT_TRUE(report[key].is_number());
  EXPECT_TRUE(near(solution(), {1, 2}, 1e-12));
  EXPECT_EQ(json("spargo solve s.mtx -b b.txt --x0 x.mtx")["iterations"], 0);
  const std::string text = shell(folder, "spargo solve s.mtx --precision single").out;
  for (const char* part : {"b is all ones", "converged in 2 iterations", "single"})
    EXPECT_NE(text.find(part), std::string::npos) << text;
}

TEST_F(Command, MultigridTakesItsVectorsFromFiles) {
  const Json own = json("spargo solve gallery:elasticity3d:6 --precond amg --report page.html");
  EXPECT_EQ(own["levels"][0]["rows"], 648);
  EXPECT_GT(own["operator_complexity"], 1);
  EXPECT_NE(folder.read("page.html").find("Multigrid levels"), std::string::npos);
  std::string places = "%%MatrixMarket matrix array real general\n216 3\n";
  for (const int step : {1, 6, 36})
    for (int node = 0; node < 216; ++node) places += std::to_string(node / step % 6) + '\n';
  folder.write("xyz.mtx", places);
  shell(folder, "spargo convert gallery:elasticity3d:6 k.mtx");
  const Json read = json("spargo solve k.mtx --precond amg --amg-coordinates xyz.mtx");
  EXPECT_EQ(read["levels"], own["levels"]);
  EXPECT_EQ(read["iterations"], own["iterations"]);

  folder.write("n.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 1\n2 1 -1\n2 2 1\n");
  EXPECT_EQ(json("spargo solve n.mtx -b b.txt --null-space constant -o x.mtx", 1)["reason"], "inconsistent");
  EXPECT_TRUE(near(solution(), {-0.25, 0.25}, 1e-8));
}

TEST_F(Command, DifferentiatesTheSolution) {
  folder.write("da.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n");
  folder.write("db.mtx", "%%MatrixMarket matrix array real general\n2 2\n0\n0\n12\n14\n");
  const std::string solve = "spargo solve s.mtx -b b.txt --dx x.mtx ";
  EXPECT_EQ(json(solve + "--dA da.mtx")["tangents"][0]["converged"], true);
  EXPECT_TRUE(near(solution(), {-3.0 / 11, 1.0 / 11}, 1e-12));
  EXPECT_EQ(json(solve + "--dA da.mtx --dA s.mtx --db db.mtx")["tangents"].size(), 2);
  EXPECT_TRUE(near(solution(), {-3.0 / 11, 1.0 / 11, 1, 2}, 1e-12));
  folder.write("zero.txt", "0\n0\n");
  EXPECT_EQ(json("spargo solve s.mtx -b zero.txt --db b.txt --max-iters 1", 1)["converged"], false);
  for (const auto& [flags, cause] : {std::pair{"", "--dx needs"},
                                     {"--dA da.mtx --db db.mtx", "2 columns"},
                                     {"--dA gallery:star5:3", "9 x 9"}}) {
    const Finished run = shell(folder, solve + flags);
    EXPECT_EQ(run.status, 2);
    EXPECT_NE(run.err.find(cause), std::string::npos) << run.err;
  }
}

TEST_F(Command, AComplexRightSideAndSeveralColumns) {
  folder.write("c.mtx", "%%MatrixMarket matrix array complex general\n2 2\n0 6\n0 7\n0 0\n0 0\n");
  EXPECT_EQ(json("spargo solve s.mtx -b c.mtx -o x.mtx")["columns"][1]["iterations"], 0);
  EXPECT_TRUE(near(solution(), {{0, 1}, {0, 2}, 0, 0}, 1e-12));
}

TEST_F(Command, UsesTheFilesOwnRightSide) {
  folder.write("a.rua",
               "T\n 4 1 1 1 1\nRUA 1 1 1 0\n(8I3) (8I3) (4F4.1) (4F4.1)\nF 1\n  1  2\n  1\n 2.0\n 6.0\n");
  EXPECT_EQ(json("spargo solve a.rua -o x.mtx")["b"], "the matrix file's own");
  EXPECT_EQ(solution(), Values{3});
}

TEST_F(Command, AShortSolveExitsWithOneAndStillWrites) {
  EXPECT_EQ(json("spargo solve s.mtx -b b.txt -o x.mtx --max-iters 1", 1)["reason"], "max_iters");
  EXPECT_TRUE(near(solution(), {1, 2}, 0.2));
}

TEST_F(Command, FlagsWinOverTheConfig) {
  folder.write("c.json", R"({"method": "gmres", "precond": "none", "max_iters": 1e3, "rtol": 1e-3})");
  const Json report = json("spargo solve s.mtx --config c.json --method bicgstab");
  EXPECT_EQ(std::pair(report["method"], report["precond"]), std::pair(Json("bicgstab"), Json("none")));
}

TEST_F(Command, PreconditionersTakeTheirOwnSettings) {
  folder.write(
      "c.json",
      R"({"precond": "block-jacobi", "block_jacobi": {"offsets": [0, 1, 2]}, "ilut": {"match": false}})");
  const auto note = [&](const std::string& flags) {
    return json("spargo solve " + flags)["attempts"][0]["note"].get<std::string>();
  };
  EXPECT_EQ(note("s.mtx --config c.json"), "There are 2 blocks.");
  EXPECT_EQ(note("--block-jacobi-offsets 0,2 s.mtx --config c.json"), "There are 1 blocks.");
  EXPECT_NE(note("s.mtx --precond ilut --ilut-drop 0.125 --ilut-scale=false").find("0.12"),
            std::string::npos);
  EXPECT_EQ(json("spargo solve s.mtx --history")["history"].size(), 3U);
}

TEST_F(Command, ThePageStandsAloneAndKeepsANameAsText) {
  std::filesystem::rename(folder.path("s.mtx"), folder.path("<script>&{}.mtx"));
  EXPECT_EQ(shell(folder, "spargo solve *.mtx --max-iters 1 --report r.html").status, 1);
  const std::string page = folder.read("r.html");
  for (const char* part : {"&lt;script&gt;&amp;{}.mtx", "Not converged (max_iters)", "<polyline", "M1 0.5h1",
                           "cg with jacobi", "Set-up"})
    EXPECT_NE(page.find(part), std::string::npos) << part;
  for (const char* part : {"<script", "http", "src=", "nan"})
    EXPECT_EQ(page.find(part), std::string::npos) << part;
}

TEST_F(Command, WritingToStandardOutputKeepsWhatItsFileHeld) {
  folder.write("log", "earlier\n");
  EXPECT_EQ(shell(folder, "spargo convert s.mtx /dev/stdout >> log").status, 0);
  EXPECT_TRUE(folder.read("log").starts_with("earlier\n%%MatrixMarket"));
}

TEST_F(Command, CgOnAnUnsymmetricMatrixSaysSo) {
  const std::string message = json("spargo solve gallery:convdiff3d:6 --method cg", 1)["message"];
  EXPECT_NE(message.find("Hermitian"), std::string::npos) << message;
}

TEST_F(Command, AFilesNameStaysText) {
  std::filesystem::rename(folder.path("s.mtx"), folder.path("a\"b\\{}\xff.mtx"));
  EXPECT_EQ(json("spargo solve a*.mtx")["matrix"], "a\"b\\{}\xEF\xBF\xBD.mtx");
}

TEST_F(Command, BadInputExitsWithTwoAndSaysWhy) {
  folder.write("nan.txt", "1\nnan\n");
  folder.write("tiny.txt", "1e-50\n2e-50\n");
  folder.write("long.txt", "1\n2\n3\n");
  folder.write("wide.mtx", "%%MatrixMarket matrix coordinate real general\n1 2 0\n");
  folder.write("key.json", R"({"tolerance": 1})");
  folder.write("type.json", R"({"max_iters": 1.5})");
  folder.write("inner.json", R"({"ilut": {"fil": 2}})");
  const std::pair<const char*, const char*> cases[] = {
      {"spargo", "solve"},
      {"spargo solve", "MATRIX"},
      {"spargo solve none.mtx", "none.mtx"},
      {"spargo solve wide.mtx", "1 x 2"},
      {"spargo solve s.mtx -b nan.txt", "nan.txt:2:"},
      {"spargo solve s.mtx -b long.txt", "long.txt: it has 3 rows"},
      {"spargo solve s.mtx -b tiny.txt --precision single", "too small for single"},
      {"spargo solve s.mtx --method qr", "bicgstab"},
      {"spargo solve s.mtx --precond custom", "jacobi"},
      {"spargo solve s.mtx --precision half", "single"},
      {"spargo solve s.mtx --rtol -1", "rtol"},
      {"spargo solve s.mtx --device cuda:99", "cuda:99"},
      {"SPARGO_DEVICE=tpu spargo solve s.mtx", "SPARGO_DEVICE"},
      {"spargo solve s.mtx -o no/x.mtx", "no/x.mtx"},
      {"spargo solve s.mtx --config key.json", "tolerance"},
      {"spargo solve s.mtx --config type.json", "whole number"},
      {"spargo solve s.mtx --config inner.json", "'ilut.fil'"},
      {"spargo solve s.mtx --report no/r.html", "no/r.html"},
      {"spargo solve s.mtx --config b.txt", "line 2"},
  };
  for (const auto& [line, part] : cases) {
    const Finished run = shell(folder, line);
    EXPECT_EQ(run.status, 2) << line;
    EXPECT_EQ(run.out, "") << line;
    EXPECT_NE(run.err.find(part), std::string::npos) << line << ": " << run.err;
  }
}

TEST_F(Command, InfoConvertDevicesAndVersion) {
  const Json facts = json("spargo info s.mtx");
  EXPECT_EQ(facts["entries"], 4);
  EXPECT_EQ(facts["symmetric"], true);
  EXPECT_EQ(facts["diagonal"]["positive"], 2);
  EXPECT_EQ(facts["solve"]["method"], "cg");
  EXPECT_NE(shell(folder, "spargo info gallery:convdiff3d:30").out.find("method bicgstab"),
            std::string::npos);
  EXPECT_EQ(shell(folder, "cat s.mtx | spargo convert /dev/stdin /dev/stdout | cat").out,
            "%%MatrixMarket matrix coordinate real general\n2 2 4\n1 1 4\n1 2 1\n2 1 1\n2 2 3\n");
  EXPECT_EQ(json("spargo devices").back()["name"], "cpu");
  EXPECT_EQ(shell(folder, "spargo --version").out, std::string("spargo ") + version() + "\n");
}

TEST_F(Command, TheBitsDependOnNeitherThreadsNorSimd) {
  for (const char* problem : {"star7:30 --method cg --precond jacobi",
                              "cloud:24 --method bicgstab --precond jacobi --precision single",
                              "rmat:13 --method gmres --precond jacobi", "elasticity3d:14 --precond amg",
                              "poisson3d:70 --precond ic0", "block3:20 --precond ilu0 --rtol 1e-15"}) {
    std::string first;
    for (const char* setting :
         {"OMP_NUM_THREADS=1", "OMP_NUM_THREADS=5", "SPARGO_SIMD=avx2", "SPARGO_SIMD=baseline"}) {
      EXPECT_EQ(shell(folder, std::string(setting) + " spargo solve gallery:" + problem +
                                  " --device cpu --max-iters 12 -o x.mtx")
                    .status,
                1);
      if (first.empty()) first = folder.read("x.mtx");
      EXPECT_TRUE(folder.read("x.mtx") == first) << problem << " with " << setting;
    }
  }
}

}  // namespace
}  // namespace spargo::test
