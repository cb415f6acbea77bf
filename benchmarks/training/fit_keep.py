"""Fit app/fitted/keep.json and unsure.json: python -m benchmarks.training.fit_keep DATA [--show]

DATA/real holds real people's conversations with coding agents, which stay out of the project. Run fit_capture first,
since its rules are inputs of these. It prints how the two do on each person, by a fit that left that person out.
"""

import argparse
import zlib
from collections.abc import Iterator
from pathlib import Path

from app import fitted
from app.capture import judging
from app.capture.signs import is_plain_rule, signs, tidied
from app.capture.statements import statements
from app.capture.typed import typed_sentences
from app.language.languages import is_english

from ..capture import Prompt, print_real, real_prompts
from . import fit_capture
from .logistic import Example, embedder, fit, passages, write

FOLDS = 3
# Junk from a prompt about a task costs double, since `unsure` still hands the agent what is missed there.
JUNK_WEIGHT = 2
LONG_WEIGHT = 4  # few of the model-written tasks are long, and many real ones are
REAL_WEIGHT = 3  # real prompts are few beside the model-written ones


def use(name: str, with_model: fitted.Fit, cues_alone: fitted.Fit) -> None:
    """Put a fit in place of the stored one, for this process."""
    rule = fitted.load(name)
    rule.with_model, rule.cues_alone = with_model, cues_alone
    fitted._vector_weights.cache_clear()


def english(message: str) -> list[str]:
    return [sentence for sentence in typed_sentences(message) if is_english(sentence)]


def judged(message: str) -> Iterator[tuple[str, dict[str, float], dict[str, float]]]:
    """Each statement that is left to the fitted rule, with its inputs with the model and without."""
    stated = {sentence: statements(sentence) for sentence in english(message)}
    length = judging.task_length(message, stated)
    for sentence, texts in stated.items():
        for text in texts:
            if not is_plain_rule(signs(text)):
                its_length = 0 if signs(sentence) & {"aside", "lasting"} else length
                vector = passages([tidied(text)])[0].vector
                yield text, judging.keep_inputs(text, its_length, vector), judging.keep_inputs(text, its_length, None)


def own_examples() -> list[tuple[Example, Example]]:
    """The wording rule is too sure of its own examples, so each is read by a fit that left it out."""
    stored, found = fitted.load("capture"), []
    whole = stored.with_model, stored.cues_alone
    worth = fit_capture.wording_examples()
    for fold in range(FOLDS):
        use("capture", *fit_capture.fit_wording([row for text, row in worth.items() if _fold(text) != fold]))
        for message, label in fit_capture.labelled_messages():
            weight = JUNK_WEIGHT * (LONG_WEIGHT if len(english(message)) > 2 else 1) if label == "task" else 1
            found += [
                tuple(Example(inputs, label in fit_capture.KEPT, "", None, weight) for inputs in both)
                for text, *both in judged(message)
                if _fold(text) == fold
            ]
    use("capture", *whole)
    return found


def _fold(text: str) -> int:
    return zlib.crc32(text.encode()) % FOLDS


def keep_examples(prompt: Prompt) -> Iterator[tuple[Example, Example]]:
    for text, *both in judged(prompt.text):
        is_kept = any(all(word in text.lower() for word in keep.words) for keep in prompt.keeps)
        weight = REAL_WEIGHT * (1 if is_kept else JUNK_WEIGHT)
        yield tuple(Example(inputs, is_kept, prompt.person, None, weight) for inputs in both)


def unsure_examples(prompt: Prompt) -> Iterator[Example]:
    """A prompt's label goes to the sentences with the most of its words. Those with fewer are left out."""
    sentences = english(prompt.text)
    counts = [[sum(word in sentence.lower() for word in keep.words) for sentence in sentences] for keep in prompt.keeps]
    for place, sentence in enumerate(sentences):
        its = [keep for keep, count in zip(prompt.keeps, counts, strict=True) if count[place] == max(count) > 0]
        if its or not any(count[place] for count in counts):
            weight = 0.5 if its and not any(keep.rule for keep in its) else 1
            yield Example(judging.unsure_inputs(sentence, len(sentences)), bool(its), prompt.person, None, weight)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each note and each unsure sentence")
    options = parser.parse_args()
    prompts = real_prompts(options.data)
    keep = own_examples() + [pair for prompt in prompts for pair in keep_examples(prompt)]
    unsure = [example for prompt in prompts for example in unsure_examples(prompt)]

    def fits(left_out: str | None) -> dict[str, list[fitted.Fit]]:
        return {
            "keep": [fit([row for row in rows if row.group != left_out]) for rows in zip(*keep, strict=True)],
            "unsure": [fit([row for row in unsure if row.group != left_out])] * 2,
        }

    def leave_out(person: str) -> None:
        for name, pair in fits(person).items():
            use(name, *pair)

    for name, pair in fits(None).items():
        write(name, *pair)
    print_real(prompts, embedder(), show=options.show, before_person=leave_out)


if __name__ == "__main__":
    main()
