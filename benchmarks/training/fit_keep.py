"""Fit app/fitted/unsure.json: python -m benchmarks.training.fit_keep DATA [--show]

DATA/real holds real people's conversations with coding agents, which stay out of the project. Run fit_capture first,
since its rule is an input of this one. It prints how capture does on each person, by a fit that left that person out.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from app import fitted
from app.capture.judging import unsure_inputs
from app.language.languages import is_english
from app.language.typed import typed_sentences

from ..capture import Prompt, print_real, real_prompts
from .logistic import Example, embedder, fit, write


def unsure_examples(prompt: Prompt) -> Iterator[Example]:
    """A prompt's label goes to the sentences with the most of its words. Those with fewer are left out."""
    sentences = [sentence for sentence in typed_sentences(prompt.text) if is_english(sentence)]
    counts = [[sum(word in sentence.lower() for word in keep.words) for sentence in sentences] for keep in prompt.keeps]
    for place, sentence in enumerate(sentences):
        its = [keep for keep, count in zip(prompt.keeps, counts, strict=True) if count[place] == max(count) > 0]
        if its or not any(count[place] for count in counts):
            weight = 0.5 if its and not any(keep.rule for keep in its) else 1
            yield Example(unsure_inputs(sentence, len(sentences)), bool(its), prompt.person, None, weight)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each note and each unsure sentence")
    options = parser.parse_args()
    prompts = real_prompts(options.data)
    examples = [example for prompt in prompts for example in unsure_examples(prompt)]
    whole = fit(examples)
    write("unsure", whole, whole)

    def leave_out(person: str) -> None:
        """Put a fit without this person in place of the stored one, for this process."""
        fitted.load("unsure").cues_alone = fit([example for example in examples if example.group != person])

    print_real(prompts, embedder(), show=options.show, before_person=leave_out)


if __name__ == "__main__":
    main()
