// Scores a chat model on questions that have one right answer. `./run recipe dates-lora` uses it.
//
//   exact_match MODEL QUESTIONS.tsv SYSTEM_MESSAGE [THREADS]
//
// Each line has a question, a tab and its answer. Each question opens a new conversation.
#include <exception>
#include <string>

#include "lm/chat.hpp"
#include "tensor/threads.hpp"
#include "text/lines.hpp"

using namespace heed;

int main(int argc, char** argv) try {
  if (argc < 4) throw Error("usage: exact_match MODEL QUESTIONS.tsv SYSTEM_MESSAGE [THREADS]");
  if (argc > 4) set_num_threads(std::stoi(argv[4]));
  lm::Generator generate(lm::load_model(argv[1]));  // it computes the system message only once
  const lm::ChatTemplate chat(generate.model());
  const lm::GenerateOptions greedy{.max_tokens = 24, .sampling = {.temperature = 0}};
  Rng rng(1);

  int questions = 0;
  int exact = 0;
  int containing = 0;
  for (const std::string& line : text::read_lines(argv[2])) {
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos) throw Error("{}, line {} has no tab", argv[2], questions + 1);
    const std::string expected = line.substr(tab + 1);
    const text::Ids prompt = chat.prompt({{"system", argv[3]}, {"user", line.substr(0, tab)}});
    const std::string answer = generate(prompt, rng, greedy).text;
    fmt::print("{}\t{}\n", line, text::one_line(answer));
    ++questions;
    if (answer == expected) ++exact;
    if (answer.find(expected) != std::string::npos) ++containing;
  }
  fmt::print("exact match {} of {}; {} contain the right answer\n", exact, questions, containing);
} catch (const std::exception& error) {
  fmt::print(stderr, "exact_match: {}\n", error.what());
  return 1;
}
