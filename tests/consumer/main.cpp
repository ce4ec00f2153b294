// Takes a derivative, and translates from several threads with the model folder it is given.
#include <array>
#include <string>
#include <thread>
#include <vector>

#include "heed.hpp"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const heed::Variable x = heed::parameter(heed::tensor(3));
  (x * x).backward();
  fmt::print("{}", x.grad().item());

  const heed::seq2seq::Translator translator(arguments[1]);
  std::array<std::string, 3> sentences = {"1 2 3 4", "9 0 5 7", "3 1 4 1 5"};
  std::vector<std::thread> threads;
  threads.reserve(sentences.size());
  for (std::string& sentence : sentences) {
    threads.emplace_back([&] { sentence = translator.translate(sentence); });
  }
  for (std::thread& thread : threads) thread.join();
  fmt::print("; {}\n", fmt::join(sentences, "; "));
}
