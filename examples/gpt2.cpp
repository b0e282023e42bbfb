// Continues a prompt with a published GPT-2 model, always by the likeliest token. docs/models.md says where
// to get one. The text goes to stdout, and the speed to stderr.

#include "example.hpp"
#include "gpt2_tokens.hpp"
#include "layers.hpp"

namespace {

using fv::Index;
using layers::Tensor;

/// Attention reads the cache up to a multiple of this, so its growth meets only a few shapes.
constexpr Index cache_step = 128;

struct Settings {
  Index layers, heads, width, positions;
  float epsilon;
  int end_of_text;
};

Settings read_settings(const std::filesystem::path& path) {
  const Settings settings = gpt2::read_json(path, [&](const nlohmann::json& all) {
    if (all.value("activation_function", "gelu_new") != "gelu_new")
      gpt2::refuse(path, "activation_function must be gelu_new");
    return Settings{all.at("n_layer"),
                    all.at("n_head"),
                    all.at("n_embd"),
                    all.at("n_positions"),
                    all.value("layer_norm_epsilon", 1e-5F),
                    all.value("eos_token_id", -1)};
  });
  if (std::min({settings.layers, settings.heads, settings.width, settings.positions}) < 1 ||
      settings.width % settings.heads != 0)
    gpt2::refuse(path,
                 "n_layer, n_head, n_embd and n_positions must be positive, and n_head must divide n_embd");
  return settings;
}

class Model {
 public:
  explicit Model(const std::filesystem::path& folder)
      : settings(read_settings(folder / "config.json")), file_(folder / "model.safetensors") {
    const Index width = settings.width;
    if (file_.contains(full_name("h." + std::to_string(settings.layers) + ".ln_1.weight")))
      gpt2::refuse(folder / "config.json", "the model has more layers than n_layer");
    words_ = load("wte.weight", {-1, width});
    places_ = load("wpe.weight", {settings.positions, width});
    last_norm_ = affine("ln_f", {width});
    for (Index k = 0; k < settings.layers; ++k) {
      const std::string name = "h." + std::to_string(k) + ".";
      const auto cache = [&] {
        return fv::zeros<float>({settings.heads, settings.positions, width / settings.heads});
      };
      layers_.push_back({{affine(name + "ln_1", {width}), affine(name + "attn.c_attn", {width, 3 * width}),
                          affine(name + "attn.c_proj", {width, width}), affine(name + "ln_2", {width}),
                          affine(name + "mlp.c_fc", {width, -1}), affine(name + "mlp.c_proj", {-1, width}),
                          settings.heads, settings.epsilon},
                         cache(),
                         cache()});
    }
  }

  /// Takes the next tokens of the text, and gives the logits of the one after them.
  Tensor read(const std::vector<int>& tokens, bool prints_plan) {
    const auto fresh = fv::range(seen_, seen_ + std::ssize(tokens));
    const auto known = fv::range(0, (seen_ + std::ssize(tokens) + cache_step - 1) / cache_step * cache_step);
    fv::Vector<float> x = fv::take(words_, fv::Vector<int>(tokens), fv::axis(0)) + places_(fresh);
    for (auto& [block, keys, values] : layers_) {
      const fv::Vector<float> all = block.queries_keys_values(x);
      keys.write(fv::at(fv::every, fresh), block.part(all, 1));
      values.write(fv::at(fv::every, fresh), block.part(all, 2));
      const Tensor next = block.finish(x, layers::causal_attention(block.part(all, 0), keys(fv::every, known),
                                                                   values(fv::every, known), seen_));
      if (std::exchange(prints_plan, false)) std::cerr << fv::explain(next);
      x = next;
    }
    seen_ += std::ssize(tokens);
    return fv::matmul(
        words_, layers::layer_norm(x(-1, fv::every), last_norm_.weights, last_norm_.bias, settings.epsilon));
  }

  const Settings settings;

 private:
  struct Layer {
    layers::Block block;
    fv::Vector<float> keys, values;
  };

  std::string full_name(const std::string& name) const {
    return file_.contains("transformer." + name) ? "transformer." + name : name;
  }

  /// An extent of -1 may be any.
  fv::Vector<float> load(const std::string& short_name, const fv::Shape& shape) const {
    const std::string name = full_name(short_name);
    const fv::Shape found = file_.shape(name);
    if (!std::equal(shape.begin(), shape.end(), found.begin(), found.end(),
                    [](Index wanted, Index extent) { return wanted == -1 || wanted == extent; })) {
      throw std::runtime_error((std::ostringstream() << name << " has the shape " << found
                                                     << ", where config.json asks for " << shape)
                                   .str());
    }
    if (file_.type(name) == "F16") return fv::cast<float>(file_.get<fv::half>(name));
    if (file_.type(name) == "BF16") return fv::cast<float>(file_.get<fv::bfloat16>(name));
    return file_.get<float>(name);
  }

  layers::Block::Affine affine(const std::string& name, const fv::Shape& shape) const {
    const fv::Vector<float> weights = load(name + ".weight", shape);
    return {weights, load(name + ".bias", {weights.extent(-1)})};
  }

  fv::Safetensors file_;
  fv::Vector<float> words_, places_;
  layers::Block::Affine last_norm_;
  std::vector<Layer> layers_;
  Index seen_ = 0;
};

void generate(example::Arguments& arguments) {
  const std::filesystem::path folder = arguments.text("FOLDER");
  const std::string prompt = arguments.text("PROMPT");
  const Index wanted = arguments.number("TOKENS", 40, 1, 1'000'000);
  const std::string logits_path = arguments.text("LOGITS", "");
  arguments.finish();
  if (prompt.empty()) throw example::UsageError("PROMPT is empty");
  if (!logits_path.empty() &&
      !std::filesystem::is_directory(std::filesystem::absolute(logits_path).parent_path()))
    throw example::UsageError("the folder of " + logits_path + " is missing");

  const gpt2::Tokenizer tokenizer(folder);
  std::vector<int> tokens = tokenizer.encode(prompt);
  Model model(folder);
  const Index room = model.settings.positions - std::ssize(tokens) + 1;
  if (room < 1) {
    throw std::runtime_error("the prompt has " + std::to_string(tokens.size()) +
                             " tokens, and the model takes " + std::to_string(model.settings.positions));
  }

  std::cout << prompt << std::flush;
  std::vector<Tensor> all_logits;
  example::Timer timer;
  Index made = 0;
  while (made < std::min(wanted, room) && (made == 0 || tokens.front() != model.settings.end_of_text)) {
    const fv::Vector<float> logits = model.read(tokens, arguments.plan && made == 0);
    tokens = {static_cast<int>(fv::argmax(logits).get())};
    if (tokens.front() != model.settings.end_of_text)
      std::cout << tokenizer.decode(tokens.front()) << std::flush;
    if (!logits_path.empty()) all_logits.push_back(logits);
    // The first two steps read the prompt, and load or compile the kernels.
    if (++made == 2) timer = {};
  }
  std::cout << std::endl;
  if (made == room && room < wanted)
    std::cerr << "stopped at the model's limit of " << model.settings.positions << " tokens\n";
  if (made > 2)
    std::cerr << 1e3 * static_cast<double>(made - 2) / timer.milliseconds() << " tokens a second, ";
  std::cerr << fv::stats().compiles + fv::stats().disk_hits << " kernels\n";
  if (!logits_path.empty()) fv::save_npy(logits_path, fv::stack(all_logits, fv::axis(0)));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "gpt2", "FOLDER PROMPT [TOKENS [LOGITS.npy]]", generate);
}
