#include "seq2seq/model.hpp"

#include <cmath>
#include <csignal>
#include <functional>
#include <set>

#include <sys/resource.h>

#include "base/memory.hpp"
#include "tensor/ops.hpp"
#include "tests/seq2seq/models.hpp"

using namespace heed;
using namespace heed::seq2seq;
using namespace heed::testing;
namespace fs = std::filesystem;

namespace {

bool same_model(const Model& a, const Model& b) {
  if (a.transformer.config() != b.transformer.config() || a.tokenizer != b.tokenizer) return false;
  const NamedTensors others = b.transformer.state_dict();
  for (const auto& [name, weight] : a.transformer.state_dict()) {
    if (!equal(weight, others.at(name))) return false;
  }
  return true;
}

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

const std::set<std::string> model_files = {"config.json", "model.safetensors", "tokenizer.json"};

/// Loads a model after an edit to its config.json.
Model load_edited(const std::string& from, const std::string& to) {
  const TempFolder folder;
  save_model(folder.path(), untrained_model());
  edit_file(folder / "config.json", from, to);
  return load_model(folder.path());
}

Model load_with_weights(const std::function<void(NamedTensors&)>& change) {
  const TempFolder folder;
  const Model model = untrained_model();
  save_model(folder.path(), model);
  NamedTensors weights = model.transformer.state_dict();
  change(weights);
  save_safetensors(folder / "model.safetensors", weights);
  return load_model(folder.path());
}

/// While it lives, no file can grow beyond `bytes`.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit = {bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE("a saved model loads as it was, from a folder of three files") {
  const TempFolder folder;
  const Model model = untrained_model();
  save_model(folder / "runs/new", model);
  CHECK(names_in(folder / "runs/new") == model_files);
  CHECK(same_model(load_model(folder / "runs/new"), model));
}

TEST_CASE("the paper's model has exactly the ten keys of format 1") {
  const TempFolder folder;
  const Model model = untrained_model();
  save_model(folder.path(), model);
  CHECK(bytes_of(folder / "config.json") == fmt::format(R"({{
  "format_version": 1,
  "architecture": "transformer",
  "vocab_size": {},
  "d_model": 8,
  "heads": 2,
  "d_ff": 12,
  "encoder_layers": 1,
  "decoder_layers": 2,
  "norm": "post",
  "dropout": 0.1
}}
)",
                                                        model.tokenizer.size()));
}

TEST_CASE("an experiment's options are written where they depart, and read back") {
  nn::TransformerConfig config = small_config;
  config.causal_mask = false;
  const TempFolder folder;
  save_model(folder.path(), untrained_model(config));
  CHECK(bytes_of(folder / "config.json").ends_with("0.1,\n  \"causal_mask\": false\n}\n"));

  config.norm = nn::Norm::none;
  config.scale_attention = config.residuals = false;
  config.positions = nn::Positions::learned;
  config.max_positions = 20;
  save_model(folder.path(), untrained_model(config));
  CHECK(same_model(load_model(folder.path()), untrained_model(config)));
}

TEST_CASE("a float64 model is saved as float32") {
  const TempFolder folder;
  const Model model = untrained_model();
  model.transformer.to(DType::float64);
  save_model(folder.path(), model);
  CHECK(load_safetensors(folder / "model.safetensors").at("embedding.weight").dtype() ==
        DType::float32);
  CHECK(same_model(load_model(folder.path()), untrained_model()));
}

TEST_CASE("a config is read as editors and other programs write it") {
  CHECK(same_model(load_edited("{", "\xEF\xBB\xBF{\r\n\t"), untrained_model()));
  CHECK(same_model(load_edited("\"d_model\": 8", "\"d_model\": 8.0"), untrained_model()));
  CHECK(load_edited("0.1", "0").transformer.config().dropout == 0);
}

TEST_CASE("a config that would run a different model is refused by name") {
  CHECK_ERROR(load_edited("{", R"({"activation": "gelu",)"), "unknown key \"activation\"");
  CHECK_ERROR(load_edited("\"heads\": 2,", ""), "lacks the key \"heads\"");
  CHECK_ERROR(load_edited("{", R"({"heads": 4,)"), "\"heads\" twice");
  CHECK_ERROR(load_edited("\"heads\": 2", R"("heads": "2")"), "\"heads\" must be a whole number");
  CHECK_ERROR(load_edited("\"heads\": 2", "\"heads\": 2.5"), "but is 2.5");
  CHECK_ERROR(load_edited("\"heads\": 2", "\"heads\": -2"), "but is -2");
  CHECK_ERROR(load_edited("\"heads\": 2", "\"heads\": 1e300"), "\"heads\" must be");
  CHECK_ERROR(load_edited("\"heads\": 2", "\"heads\": 3"), "heads");
  CHECK_ERROR(load_edited("0.1", "null"), "\"dropout\" must be a number, but is null");
  CHECK_ERROR(load_edited("0.1", "1.5"), "dropout");
  CHECK_ERROR(load_edited("post", "Post"), R"(one of "post", "pre", "none", but is "Post")");
  CHECK_ERROR(load_edited("{", R"({"residuals": 0,)"), "\"residuals\" must be true or false");
  CHECK_ERROR(load_edited("transformer", "gpt"), "\"architecture\" must be \"transformer\"");
  CHECK_ERROR(load_edited("\"format_version\": 1,", ""), "not the config of a heed model");
  CHECK_ERROR(load_edited("}", ""), "config.json is not valid JSON");
  CHECK_ERROR(load_edited("0.1", std::string(100'000, '[')), "levels deep");
}

TEST_CASE("a newer format is refused with advice, whatever keys it has") {
  CHECK_ERROR(load_edited("\"format_version\": 1", R"("a_new_key": 0, "format_version": 2)"),
              "format_version 2, but this heed reads only up to 1; install a newer heed");
}

TEST_CASE("weights that do not fit the config are refused by name") {
  const std::string name = "decoder.layers.1.feed_forward.up.bias";
  CHECK_ERROR(load_with_weights([&](NamedTensors& all) { all.erase(name); }), name);
  CHECK_ERROR(load_with_weights([&](NamedTensors& all) { all[name] = zeros({1}); }), name);
  CHECK_ERROR(load_with_weights([&](NamedTensors& all) { all["extra"] = zeros({1}); }), "extra");
  CHECK_ERROR(load_with_weights([&](NamedTensors& all) { all[name] = arange(12); }),
              name + " is int32");
  CHECK_ERROR(load_edited("\"d_ff\": 12", "\"d_ff\": 16"), "feed_forward");
  CHECK_ERROR(load_edited("post", "pre"), "coder.norm");
  CHECK_ERROR(load_edited("\"encoder_layers\": 1", "\"encoder_layers\": 900"), "902 layers");
}

TEST_CASE("weights that are not finite are neither loaded nor saved") {
  for (const double bad : {std::nan(""), HUGE_VAL, 1e300}) {
    CHECK_ERROR(load_with_weights([&](NamedTensors& all) {
                  Tensor& weight = all.at("embedding.weight");
                  weight = weight.to(DType::float64);
                  weight.set_({5, 3}, bad);
                }),
                "embedding.weight holds NaN or infinity");
  }
  const TempFolder folder;
  const Model model = untrained_model();
  model.transformer.state_dict().at("embedding.weight").set_({0, 0}, std::nan(""));
  CHECK_ERROR(save_model(folder / "model", model), "embedding.weight holds NaN");
  CHECK(!fs::exists(folder / "model"));
}

TEST_CASE("a tokenizer of another size is refused") {
  const TempFolder folder;
  const Model other = untrained_model(small_config, 1, "xyz");
  CHECK_ERROR(save_model(folder.path(), {untrained_model().transformer, other.tokenizer}),
              "the tokenizer has 263 tokens");
  save_model(folder.path(), untrained_model());
  other.tokenizer.save(folder / "tokenizer.json");
  CHECK_ERROR(load_model(folder.path()), "the tokenizer has 263 tokens");
}

TEST_CASE("what is not a model folder is refused, with what one looks like") {
  const TempFolder folder;
  CHECK_ERROR(load_model(folder / "absent"), "absent: No such file");
  CHECK_ERROR(load_model(folder.path()), "has no config.json; a model is a folder with");
  save_model(folder.path(), untrained_model());
  CHECK_ERROR(load_model(folder / "model.safetensors"), "is not a folder");
  CHECK_ERROR(save_model(folder / "config.json", untrained_model()), "cannot save a model in");
  fs::resize_file(folder / "model.safetensors", fs::file_size(folder / "model.safetensors") - 1);
  CHECK_ERROR(load_model(folder.path()), "model.safetensors");
}

TEST_CASE("a model too large for memory is refused before any of it is built") {
  // 3 feed-forward networks of (2 × 8 + 1) × 10¹² numbers, 4 bytes each
  CHECK_ERROR(load_edited("\"d_ff\": 12", "\"d_ff\": 1000000000000"), "needs about 204000.0 GB");
  CHECK(base::available_memory() > 1e6);
}

TEST_CASE("a save that fails halfway leaves the model that was there, and nothing else") {
  nn::TransformerConfig wider = small_config;
  wider.d_model = 16;
  const TempFolder folder;
  save_model(folder.path(), untrained_model());
  const std::uintmax_t room = fs::file_size(folder / "model.safetensors") - 1;
  REQUIRE(room > fs::file_size(folder / "tokenizer.json"));
  for (const Model& next : {untrained_model(small_config, 2), untrained_model(wider, 2, "xyz")}) {
    std::string message;
    {
      const FullDisk disk(room);
      message = error_of([&] { save_model(folder.path(), next); });
    }
    CHECK_MESSAGE(message.find("File too large") != std::string::npos, message);
    CHECK(names_in(folder.path()) == model_files);
    CHECK(same_model(load_model(folder.path()), untrained_model()));
  }
}

TEST_CASE("saving leaves other files in the folder alone") {
  const TempFolder folder;
  folder.write("log.jsonl", "{}\n");
  save_model(folder.path(), untrained_model());
  save_model(folder.path(), untrained_model(small_config, 2));
  CHECK(bytes_of(folder / "log.jsonl") == "{}\n");
  CHECK(same_model(load_model(folder.path()), untrained_model(small_config, 2)));
}

TEST_CASE("the average of model folders is the exact mean, the tied embedding counted once") {
  const TempFolder folder;
  std::vector<fs::path> folders;
  for (const double value : {1.0, 2.0, 6.0}) {
    nn::TransformerConfig config = small_config;
    config.dropout = value / 10;  // it may differ
    const Model model = untrained_model(config);
    for (const auto& [name, weight] : model.transformer.state_dict()) weight.fill_(value);
    save_model(folders.emplace_back(folder / std::to_string(value)), model);
  }
  const Model mean = average_models(folders);
  for (const auto& [name, weight] : mean.transformer.state_dict()) CHECK(all(weight == 3));
  CHECK(mean.tokenizer == untrained_model().tokenizer);
}

TEST_CASE("models that differ are not averaged") {
  const TempFolder folder;
  nn::TransformerConfig more_heads = small_config;  // its tensors have the same shapes
  more_heads.heads = 4;
  save_model(folder / "abc", untrained_model(small_config, 1, "abc"));
  save_model(folder / "xyz", untrained_model(small_config, 1, "xyz"));
  save_model(folder / "heads", untrained_model(more_heads, 1, "abc"));
  CHECK_ERROR(average_models({folder / "abc", folder / "heads"}), "heads is 2 against 4");
  CHECK_ERROR(average_models({folder / "abc", folder / "xyz"}), "tokenizer.json files differ");
  CHECK_ERROR(average_models({folder / "abc", folder / "absent"}), "absent");
  CHECK_ERROR(average_models({}), "at least one");
}
